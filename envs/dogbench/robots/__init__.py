"""Read and check a quadruped's URDF and its `body.toml`."""
