"""What each kind of job does, how an event becomes one, and how one is run."""
