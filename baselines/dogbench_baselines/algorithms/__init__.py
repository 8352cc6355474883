"""The learning algorithms, as Stable-Baselines3 models."""
