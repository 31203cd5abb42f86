"""The REST API and the job store."""
