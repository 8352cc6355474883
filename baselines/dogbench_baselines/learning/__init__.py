"""Training one agent on one seed."""
