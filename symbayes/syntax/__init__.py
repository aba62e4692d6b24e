"""From text in the notation to statements with positions."""
