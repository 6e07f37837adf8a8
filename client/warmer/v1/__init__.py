"""The stubs generated from protos/warmer/v1."""
