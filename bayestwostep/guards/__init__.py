"""What could pass for biology: repeated patients, batches, depth, and columns that tell."""
