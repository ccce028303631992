"""The analysis of an issue, and its comment."""
