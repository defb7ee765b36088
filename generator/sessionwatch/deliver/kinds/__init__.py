"""The kinds of delivery. Each is a module here that defines `KIND`, a subclass of `base.Kind`.

This list holds names and not classes so that `sessionwatch --help` can show them without importing any.
"""

# From the gentlest to the firmest, which is the order in which a lesson that keeps coming back steps up.
KINDS = ("skill", "rule", "recall", "guard", "check")
