"""The `warmer` command."""
