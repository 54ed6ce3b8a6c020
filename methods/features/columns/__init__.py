"""Profiles of a table's columns, and the similarities of two tables' profiles."""
