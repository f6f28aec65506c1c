"""Celery workers that advance runs, a slice at a time."""
