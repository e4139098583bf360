"""Which modules to test first: the kit's own model, and the tool built on it.

Nothing is imported here, so that the command line can read `command` and still start at once.
"""
