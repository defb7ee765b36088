"""What happened, kept on this machine: the event log, tallies, and what was reviewed."""
