"""Our results beside those that papers printed."""
