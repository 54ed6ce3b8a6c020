"""One file for each kind of source. All are imported to recognise a source, so drivers load lazily."""
