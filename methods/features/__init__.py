"""What is read in texts and cells, once for all methods and for serving."""
