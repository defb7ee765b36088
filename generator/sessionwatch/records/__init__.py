"""What happened, kept on this machine: the event log, a record of each session, and what was reviewed."""
