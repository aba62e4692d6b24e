"""The rules of probability for finite variables, and the choice between them."""
