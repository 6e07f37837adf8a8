"""Searching by hand: what `warmer search` and `warmer demo` are made of."""
