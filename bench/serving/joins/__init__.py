"""Columns that hold all, or most, of the values of another: between two tables, and in a whole lake."""
