"""What learning is worth, and what it costs. Each module with a `main` is one command."""
