"""What acts inside a session."""
