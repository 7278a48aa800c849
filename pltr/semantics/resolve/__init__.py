"""Name resolution and type checking: from syntax to the nodes of `pltr.semantics.core`."""
