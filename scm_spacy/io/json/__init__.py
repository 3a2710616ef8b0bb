"""Read posts from JSON. `files` is the way in, and says how the other modules fit together."""
