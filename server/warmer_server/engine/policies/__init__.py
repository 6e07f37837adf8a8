"""The rules that pick the next screen, one to a file."""
