"""A client of the gateway's REST API."""
