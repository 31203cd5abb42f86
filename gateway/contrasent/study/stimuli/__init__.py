"""From jobs' results to a stimulus set, and from a set to lists of trials."""
