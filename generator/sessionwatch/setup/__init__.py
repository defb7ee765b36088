"""Install, `doctor` and `validate`."""
