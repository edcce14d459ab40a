"""Statistics over scored episodes."""
