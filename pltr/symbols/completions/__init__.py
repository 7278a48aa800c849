"""What is true of the completions of tables with unknown rows, exactly and for any quantifier."""
