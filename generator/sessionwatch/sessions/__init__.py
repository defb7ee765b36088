"""The one reader of past sessions."""
