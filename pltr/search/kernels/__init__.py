"""Compiled loops that only count and sum. Importing any module here imports Numba."""
