"""Search among sketches: stored on disk, found through their terms, and ranked with their neighbours."""
