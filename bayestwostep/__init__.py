"""Small biomarker panels, honest accuracy and Bayesian networks."""

__version__ = "0.3.0"
