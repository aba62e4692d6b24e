"""Variables, their distributions and the observations, validated once."""
