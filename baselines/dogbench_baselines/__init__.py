"""Learners and policies for dogbench, on Stable-Baselines3. Importing this loads no torch."""
