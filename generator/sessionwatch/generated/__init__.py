"""What all generated files share: how a person's edit is told from our own work, and how they are written."""
