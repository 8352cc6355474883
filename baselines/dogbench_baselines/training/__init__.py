"""What training needs from the world, whichever library learns."""
