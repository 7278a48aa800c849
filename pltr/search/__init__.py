"""Mining: search spaces, the planner, its paths and their results."""
