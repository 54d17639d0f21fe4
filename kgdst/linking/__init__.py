"""From text to mentions, their senses, and the piece of graph that each brings."""
