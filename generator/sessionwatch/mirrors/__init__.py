"""Mirrors: generated copies of each skill, in the folders and the form that other hosts read."""
