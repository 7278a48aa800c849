"""Counter-models: searched for in bulk, made small, and confirmed by the evaluator."""
