"""The command line: a module per command group, and no logic."""
