"""Step two: features are put in order."""
