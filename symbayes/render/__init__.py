"""From steps to LaTeX, terminal text, PDF and JSON."""
