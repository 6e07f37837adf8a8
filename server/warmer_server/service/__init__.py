"""The use cases, which join the engine and the store."""
