"""What comes before any model: the blocks' kinds, the outcome, the design and the transforms."""
