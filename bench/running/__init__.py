"""From a request to a stored result: planning, fitting folds here or on workers, and reuse."""
