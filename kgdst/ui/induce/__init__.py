"""The parts of the Induce page."""
