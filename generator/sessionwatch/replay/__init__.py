"""Where checks would have spoken in past sessions."""
