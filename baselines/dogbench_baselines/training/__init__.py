"""The parts of training that do not depend on the learning library."""
