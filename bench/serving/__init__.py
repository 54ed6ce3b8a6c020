"""Putting a method to use: saved models, the index, joins, relations and stacking."""
