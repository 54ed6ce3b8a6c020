"""The default engine: search among sketches, through an inverted index and a graph of neighbours."""
