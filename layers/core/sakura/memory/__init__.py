"""What `.sakura/` is, and reading it. `learning/` writes it."""
