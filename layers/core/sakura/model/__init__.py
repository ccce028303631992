"""The way to any model: accounts, the three APIs, limits, deadlines, providers' quirks and usage."""
