"""HTTP and broker plumbing that several deployables share."""
