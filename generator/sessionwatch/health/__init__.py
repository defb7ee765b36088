"""`doctor` and `validate`."""
