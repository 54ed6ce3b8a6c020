"""Writing several tables as one, by their matched columns."""
