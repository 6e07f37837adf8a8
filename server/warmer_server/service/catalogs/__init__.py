"""The use cases of CatalogService."""
