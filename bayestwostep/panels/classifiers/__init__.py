"""What is fitted to the binned markers of a panel."""
