"""Short equivalents of formulas."""
