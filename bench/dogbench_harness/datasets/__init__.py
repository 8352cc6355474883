"""Datasets of episodes for offline RL and imitation, and policies to be cloned from them."""
