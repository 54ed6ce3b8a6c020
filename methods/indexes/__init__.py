"""The indexes that retrievers are built from. None of them knows what a table is."""
