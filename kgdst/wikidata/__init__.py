"""Asking Wikidata: the queries, the client and the cache."""
