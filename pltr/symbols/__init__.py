"""What the symbols mean: arithmetic, quantifiers, completions and statistical tests."""
