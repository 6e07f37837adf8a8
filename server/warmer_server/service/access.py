"""Who is calling."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Caller:
    key_id: str = ""
    """Stands for their API key. Empty where the server asks for none."""
