"""The copies, the subsets and the stackable tables of a whole lake, found without comparing all pairs."""
