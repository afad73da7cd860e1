"""Splits, methods, metrics, intervals, permutations and baselines."""
