"""How the shipped weights are made. Nothing here is needed to match columns."""
