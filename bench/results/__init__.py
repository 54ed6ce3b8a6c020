"""Stored results, and what is worked out from them: statistics, boards and MLflow's view."""
