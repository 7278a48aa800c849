"""The written language: nodes, parser and printer."""
