"""A worker's own copy of each catalog, which follows the one in Redis."""
