"""From sessions to lessons: prepare a brief, take verdicts, keep the books."""
