"""Readers of table files. Start from `files.read_tables`; each format loads on first use."""
