"""Statistical tests as predicates."""
