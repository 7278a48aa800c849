"""From syntax to truth values: names, types and evaluation."""
