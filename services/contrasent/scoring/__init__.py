"""The FastAPI service around one model on one device."""
