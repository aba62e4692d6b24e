"""The one tree that holds what the user typed and what the page shows."""
