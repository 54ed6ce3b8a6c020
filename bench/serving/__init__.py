"""Putting a method to use: saved models, training and the index."""
