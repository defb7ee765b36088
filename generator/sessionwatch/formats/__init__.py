"""YAML, frontmatter, dates and schemas."""
