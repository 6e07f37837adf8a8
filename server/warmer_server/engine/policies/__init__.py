"""The rules that pick the next screen, one to a file."""

from collections.abc import Mapping

from warmer_server.engine.policy import Policy

POLICIES: Mapping[str, type[Policy]] = {}
"""Every policy by its public name. Its settings are its fields: `POLICIES[name](**settings)`."""
