"""Entries: one fact in one file, with its confidence and its track record."""
