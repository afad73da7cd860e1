"""What scores, fits and signs one node, given its parents."""
