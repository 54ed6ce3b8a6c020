"""twinbench."""
