"""What replies to an episode: an endpoint, a local model, a baseline or a function."""
