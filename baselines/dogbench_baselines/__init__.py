"""Learners and policies for dogbench, on Stable-Baselines3. Only the modules load torch."""
