"""Submitting results, checking them, and publishing them in the repository."""
