"""What our commands store and open again: binned tables with their recipes, and models."""
