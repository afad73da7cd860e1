"""From a grid of cells to samples, features and annotations. `rules.py` has the order."""
