"""The evaluator, run on many fillings at once."""
