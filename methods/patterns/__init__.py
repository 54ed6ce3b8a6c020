"""Methods of the pattern task."""
