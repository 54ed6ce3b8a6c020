"""Tables of results. They are called sheets here, since a table is what the methods compare."""
