"""What the dogs observe."""
