"""The rules that pick the next screen, one to a file."""

from collections.abc import Mapping

from warmer_server.engine.policies.arwalk import Arwalk
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policies.combinatorial_net import CombinatorialNet
from warmer_server.engine.policies.epsilon_net import EpsilonNet
from warmer_server.engine.policies.memoryless import Memoryless
from warmer_server.engine.policies.ranwalk import Ranwalk
from warmer_server.engine.policy import Policy

POLICIES: Mapping[str, type[Policy]] = {
    "auto": Auto,
    "memoryless": Memoryless,
    "epsilon_net": EpsilonNet,
    "ranwalk": Ranwalk,
    "arwalk": Arwalk,
    "combinatorial_net": CombinatorialNet,
}
"""Every policy by its public name. Its settings are its fields: `POLICIES[name](**settings)`."""
