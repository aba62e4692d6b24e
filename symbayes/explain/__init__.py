"""The steps that a teacher would show, as data that can be checked."""
