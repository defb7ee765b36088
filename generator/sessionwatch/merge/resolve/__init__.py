"""`resolve`: mend our files after a git merge, whether git saw a conflict or not."""

from sessionwatch.merge.resolve.run import Resolution, resolve

__all__ = ["Resolution", "resolve"]
