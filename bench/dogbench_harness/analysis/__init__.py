"""Computing: statistics over the runs of a study."""
