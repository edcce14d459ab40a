"""Playing many episodes, storing them and summing them up."""
