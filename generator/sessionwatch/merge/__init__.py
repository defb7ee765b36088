"""`resolve`: mend our files after a git merge, whether git saw a conflict or not."""
