"""Running: which jobs a study has, and carrying them out here or on a cluster."""
