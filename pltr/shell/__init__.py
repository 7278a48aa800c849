"""Ways to work with a model by hand: a terminal, a prompt and a notebook."""
