"""A fitted model: its predictions, its stored format and its inference."""
