"""Running jobs in slices: on Celery against scoring services, or in this process."""
