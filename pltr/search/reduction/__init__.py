"""Fewer, better rules: those that add something to simpler rules and to what is known."""
