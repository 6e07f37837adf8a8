"""The records generated from protos/warmer_server/store/v1."""
