"""The search and its parts. Needs only NumPy, and does no I/O of its own."""
