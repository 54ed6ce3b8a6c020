"""The indexes that retrievers are built from. They know a table only by its position and its features."""
