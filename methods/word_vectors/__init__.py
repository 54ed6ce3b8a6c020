"""Word vectors: distilled from an encoder, trained, random, or from a user's file."""
