"""Events in, candidates out. Detectors shortlist; they never save."""
