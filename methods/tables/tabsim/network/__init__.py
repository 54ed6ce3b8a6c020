"""The network of section III, a module for each of its parts."""
