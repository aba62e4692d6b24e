"""Exact values: from formulas to SymPy and back, and their certified digits."""
