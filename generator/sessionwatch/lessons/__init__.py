"""The lesson, and the files that keep it."""
