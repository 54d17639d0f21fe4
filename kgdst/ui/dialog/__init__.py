"""The parts of the Dialog page."""
