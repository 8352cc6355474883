"""Finding and reading policies without torch: stored, shipped, exported, and users' functions."""
