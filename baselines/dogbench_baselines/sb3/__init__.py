"""Learners on Stable-Baselines3. All use of its private names is in this package."""
