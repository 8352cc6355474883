"""The tables, figures and pages that show a study's analysis."""
