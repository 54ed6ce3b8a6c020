"""Table search: an index of a folder, kept up to date, and queries against it."""
