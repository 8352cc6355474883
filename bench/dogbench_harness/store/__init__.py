"""A run folder: its records, its lock and its older formats."""
