"""Graph-based dialog state tracking on Wikidata."""
