"""Pictures and windows for people."""
