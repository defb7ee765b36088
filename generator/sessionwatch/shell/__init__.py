"""Shell commands and their errors."""
