"""Questions for z3: about single rows, about counts of rows, and about quantifiers."""
