"""Frequent, closed and maximal itemsets, the rules made of them, and the papers' algorithms for them."""
