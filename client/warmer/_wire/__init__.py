"""Conversions between Python values and the messages of the API."""
