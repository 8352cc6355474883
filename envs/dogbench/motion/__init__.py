"""What a planner asks of a body, whichever body it is."""
