"""Recipes, which are an agent's hyperparameters: the schema, the defaults and the checks."""
