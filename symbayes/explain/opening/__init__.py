"""Stating the model and the data."""
