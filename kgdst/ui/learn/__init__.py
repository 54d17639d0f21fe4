"""The Learn page: one module a step, each with a `show()`. Every number comes from the library."""
