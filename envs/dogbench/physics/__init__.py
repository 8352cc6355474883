"""Physics engines, and the floor, solid props and stick that they simulate."""
