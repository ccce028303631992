"""What a checkout remembers of its reviews, as a pull request does in its comments."""
