"""Choosing the examples and their distances, given a method's probability for each kind of query."""
