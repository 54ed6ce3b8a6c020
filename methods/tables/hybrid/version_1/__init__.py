"""Scoring with a `hybrid` model that release 0.1.0 stored. Nothing here is fitted, and nothing may change."""
