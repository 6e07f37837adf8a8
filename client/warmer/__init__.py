"""The Python SDK for Warmer."""
