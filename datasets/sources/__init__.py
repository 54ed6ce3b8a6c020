"""Where tables live. `contract` says what a source does, and each file in `kinds/` is one kind of source."""
