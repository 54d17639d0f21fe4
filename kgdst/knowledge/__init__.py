"""Text to mentions to items to a subgraph."""
