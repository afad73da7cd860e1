"""Searches for the graph of least cost, with missing cells and over bootstrap replicates too."""
