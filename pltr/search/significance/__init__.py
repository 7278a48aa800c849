"""Many tests at once: the family, its corrections, and a guard against tests that are too liberal."""
