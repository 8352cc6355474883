"""Motion synthesis: the bodies that turn actions into movement."""
