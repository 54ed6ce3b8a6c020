"""Plain text: words, and tf-idf over them."""
