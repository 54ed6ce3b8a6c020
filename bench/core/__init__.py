"""What every other part builds on: the table, the contracts, the registry and a few helpers."""
