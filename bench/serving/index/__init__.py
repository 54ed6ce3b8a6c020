"""Table search: an index of a source, kept up to date, and queries against it."""
