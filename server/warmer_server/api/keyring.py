"""The API keys that a server accepts. They are kept as digests, and no error quotes one."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from warmer.errors import Reason, WarmerError, quoted
from warmer_server.service.access import Caller, Role

_log = logging.getLogger(__name__)

_SECRET = re.compile(r"[!-+\--~]{16,512}")
_VARIABLES = {"WARMER_ADMIN_KEYS": Role.ADMIN, "WARMER_SEARCH_KEYS": Role.SEARCH}
_FIELDS = {"name", "secret", "role", "catalogs"}
_ANYONE = Caller()


class Keyring:
    """With no keys, it lets everyone in. Raises ValueError if those given are malformed."""

    def __init__(self, environment: Mapping[str, str] = {}, file: Path | None = None) -> None:
        self._fixed = list(_from_environment(environment))
        self._file = file
        self._fault = ""
        self._callers = self._read()

    def __len__(self) -> int:
        return len(self._callers)

    def identify(self, authorization: str | None) -> Caller:
        """Who sent this value of the `authorization` header."""
        if not self._callers:
            return _ANYONE
        scheme, _, secret = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            message = 'the server needs an API key; send it as "authorization: Bearer KEY"'
            raise WarmerError(Reason.BAD_KEY, message)
        # Looking up a digest takes a time that tells nothing about any secret.
        if (caller := self._callers.get(_digest(secret.strip()))) is None:
            raise WarmerError(Reason.BAD_KEY, "the API key is not one of this server's")
        return caller

    def refresh(self) -> None:
        """Follows the file. One that is broken or half written changes nothing."""
        try:
            callers, self._fault = self._read(), ""
        except ValueError as error:
            if str(error) != self._fault:
                _log.error("keeping the API keys as they were: %s", error)
            self._fault = str(error)
            return
        if callers != self._callers:
            _log.info("the API keys have changed", extra={"keys": len(callers)})
            self._callers = callers

    def _read(self) -> dict[str, Caller]:
        callers: dict[str, Caller] = {}
        for caller in self._fixed + (_from_file(self._file) if self._file else []):
            if twin := callers.get(caller.key_id):
                names = f"{quoted(twin.name)} and {quoted(caller.name)}"
                raise ValueError(f"keys {names} have the same secret")
            callers[caller.key_id] = caller
        return callers


def _from_environment(environment: Mapping[str, str]) -> Iterator[Caller]:
    """A variable that is set but empty is a fault: a secret has failed to arrive."""
    for variable, role in _VARIABLES.items():
        if variable in environment:
            for place, secret in enumerate(environment[variable].split(","), 1):
                yield _caller(f"{variable}[{place}]", secret.strip(), role)


def _from_file(path: Path) -> list[Caller]:
    """The parsers' own messages are left out, since they may quote a misplaced secret."""
    try:
        tables = msgspec.toml.decode(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
    except msgspec.DecodeError as error:
        place = "".join(re.findall(r" \(at line \d+, column \d+\)$", str(error)))
        raise ValueError(f"{path} is not valid TOML{place}") from None
    match tables:
        case {"key": [_, *_] as entries, **others} if not others:
            return [_from_entry(entry, f"{path}, key {n}") for n, entry in enumerate(entries, 1)]
    raise ValueError(f"{path} must hold one or more [[key]] tables, and nothing else")


def _from_entry(entry: object, place: str) -> Caller:
    match entry:
        case {"name": str(name), "secret": str(secret), "role": "search" | "admin" as role} if (
            isinstance(entry, dict) and entry.keys() <= _FIELDS
        ):
            catalogs = entry.get("catalogs")
            is_list = isinstance(catalogs, list) and all(c and isinstance(c, str) for c in catalogs)
            if catalogs is None or is_list:
                return _caller(name, secret, Role(role), catalogs)
    raise ValueError(
        f'{place}: give a name, a secret, a role of "search" or "admin", '
        "optionally a list of catalogs, and nothing else"
    )


def _caller(name: str, secret: str, role: Role, catalogs: Iterable[str] | None = None) -> Caller:
    if not _SECRET.fullmatch(secret):
        raise ValueError(
            f"key {quoted(name)} must be 16 to 512 ASCII characters, with no space or comma; "
            "`openssl rand -hex 24` makes one"
        )
    return Caller(_digest(secret), name, role, None if catalogs is None else frozenset(catalogs))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
