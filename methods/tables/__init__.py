"""Methods of the table task."""
