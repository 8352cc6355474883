"""`bench urdf init`: drafting a `body.toml`, and seeing whether the robot stands."""
