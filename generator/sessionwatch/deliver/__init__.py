"""Approve lessons, and generate what carries them to the agent."""

# The kinds of delivery, from the gentlest to the firmest. They stand here so that `--help` needs no other import.
SKILL, SHORTCUT, RULE, RECALL, GUARD, CHECK = KINDS = ("skill", "shortcut", "rule", "recall", "guard", "check")
