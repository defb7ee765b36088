"""What every layer needs. Standard library only, and runs on Python 3.9."""
