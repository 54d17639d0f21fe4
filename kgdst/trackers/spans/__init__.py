"""The ranker's part for values that no list has. Each slot points at words of the dialog.

A turn goes through `proposals`, `features` and `network`, which `tracker` calls in turn.
`features` draws on `profiles` for a slot, and on `wording` for a span.
"""
