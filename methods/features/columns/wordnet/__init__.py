"""The synonyms among WordNet 3.0's nouns, with its licence and the program that extracts them."""
