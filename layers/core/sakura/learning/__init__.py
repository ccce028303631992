"""Everything that writes `.sakura/`."""
