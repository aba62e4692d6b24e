"""The last steps to each kind of quantity, and what it means."""
