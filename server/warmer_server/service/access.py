"""Who is calling, and what their key lets them see."""

from dataclasses import dataclass, field
from enum import StrEnum

from warmer.errors import Reason, WarmerError, quoted


class Role(StrEnum):
    SEARCH = "search"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    """By default, anyone at a server that asks for no key."""

    key_id: str = field(default="", repr=False)
    """A digest of their API key, the same at every replica."""
    name: str = ""
    """What the logs call their key."""
    role: Role = Role.ADMIN
    catalogs: frozenset[str] | None = None
    """None stands for all of them."""

    @property
    def is_admin(self) -> bool:
        return self.role is Role.ADMIN

    def may_use(self, catalog: str) -> bool:
        return self.catalogs is None or catalog in self.catalogs

    def check_may_use(self, catalog: str) -> None:
        if not self.may_use(catalog):
            why = f"{quoted(catalog)} is not one of them" if catalog else "the call names none"
            raise WarmerError(Reason.NOT_ALLOWED, f"the key is limited to some catalogs, and {why}")
