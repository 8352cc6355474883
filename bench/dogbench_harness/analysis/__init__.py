"""The statistics and verdicts that a report gives for a study's runs."""
