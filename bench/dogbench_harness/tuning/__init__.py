"""`bench tune`: the same search for a recipe, for every agent."""
