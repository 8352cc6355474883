"""Scoring a controller on held-out episodes."""
