"""Registering with hosts, the `sessionwatch` link, and the launcher's environment."""
