"""Probabilities, posteriors and the quantities that can be asked for."""
