"""Which tables of a lake answer these keywords, or this question? It is `search` with another query."""
