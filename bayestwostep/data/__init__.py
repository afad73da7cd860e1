"""The dataset in memory: its matrix, features, samples, design and outcome."""
