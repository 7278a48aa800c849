"""Typed relations, their readers and their cards."""
