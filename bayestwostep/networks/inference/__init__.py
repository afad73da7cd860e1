"""What a fitted network answers: probabilities, predictions and simulated rows."""
