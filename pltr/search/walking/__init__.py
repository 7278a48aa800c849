"""The tuned path: all that the walk of `pltr.search.kernels.walk` is set up from, and the running of it."""
