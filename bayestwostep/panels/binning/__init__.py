"""Step one: values become bins, and bins become scores."""
