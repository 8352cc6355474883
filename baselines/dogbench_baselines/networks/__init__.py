"""The networks that the algorithms train."""
