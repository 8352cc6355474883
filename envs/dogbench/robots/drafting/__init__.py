"""Draft a `body.toml` for `bench urdf init`, and test whether the robot stands."""
