"""A finding after it was posted: its history, its identity, what people replied and what became of it."""
