"""Tables and datasets in memory: the matrix, and what is known of its samples and features."""
