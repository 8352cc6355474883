"""`bench play`: fetch with trained policies, in a window or on video."""
