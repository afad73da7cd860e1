"""Step three: how many of the ranked features form the panel."""
