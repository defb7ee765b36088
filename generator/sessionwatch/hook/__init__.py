"""What runs inside the user's session. Standard library only, and runs on Python 3.9."""
