"""Three-way merging of lessons and proposals. Texts go in and texts come out: nothing here knows git or the disk."""
