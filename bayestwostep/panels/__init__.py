"""Binning, ranking, classifiers and sizing, and the procedure that joins them."""
