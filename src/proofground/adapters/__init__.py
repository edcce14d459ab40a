"""Our environments in other frameworks. Adapters translate, and hold no rule of a game."""
