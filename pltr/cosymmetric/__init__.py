"""A laboratory for cosymmetric rules (PLTR, sections 6 and 10): joint truth, orders, laws and experiments."""
