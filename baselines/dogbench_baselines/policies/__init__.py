"""Finding and loading policies: stored, exported, shipped, and users' own."""
