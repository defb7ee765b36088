"""The whole loop on invented sessions."""
