"""Figures, tables and the leaderboard site, made from stored results alone."""
