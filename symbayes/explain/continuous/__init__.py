"""Conjugate updates, and the integrals that follow from them."""
