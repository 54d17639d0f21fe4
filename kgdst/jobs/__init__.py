"""Long work: the queue, the worker, the store of runs, and what a run does."""
