"""How tests are drawn from a task, and how results are judged."""
