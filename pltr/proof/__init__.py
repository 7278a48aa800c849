"""Checking claims over every model: proofs by laws and by the solver, and confirmed counter-models."""
