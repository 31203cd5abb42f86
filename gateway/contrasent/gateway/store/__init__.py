"""The SQL record of all jobs. Only the gateway opens it."""
