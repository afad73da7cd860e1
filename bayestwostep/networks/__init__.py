"""Bayesian networks: from a table to variables, a graph, a fitted model and its answers."""
