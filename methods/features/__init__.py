"""The words, hashes, cell values and column profiles that all methods and serving share."""
