"""Rollouts of a controller, and its scores on held-out episodes."""
