"""Showing: tables, plots and the page."""
