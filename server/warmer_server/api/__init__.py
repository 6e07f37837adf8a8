"""The network side: handlers, access and errors."""
