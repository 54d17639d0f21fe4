"""Nodes and edges, and label propagation on them."""
