"""A job's life, wherever it runs: its admission, its status, and its slices of work."""
