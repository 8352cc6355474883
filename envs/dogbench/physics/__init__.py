"""Physics engines, and the scene and solid props that they simulate."""
