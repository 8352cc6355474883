"""A quadruped's URDF and `body.toml`: reading and checking them."""
