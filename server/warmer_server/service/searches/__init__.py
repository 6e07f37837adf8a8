"""The use cases of SearchService."""
