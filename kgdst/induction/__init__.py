"""Slot induction from unlabelled dialogs (Chen, Wang and Rudnicky, 2015).

`walk` needs only NumPy and SciPy. `pipeline.induce` is the whole method and needs the `induce` extra.
"""
