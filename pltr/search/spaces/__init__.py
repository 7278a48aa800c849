"""The cedents that may fill a hole: literals, coefficients, and the spaces made of them."""
