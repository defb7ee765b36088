"""GitHub Copilot: its CLI, and its agent in VS Code, which loads the CLI's plugins."""
