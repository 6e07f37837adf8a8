"""Says what was read, so that a column in the wrong role is seen at once."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from warmer.errors import quoted
from warmer_server.cli.calls import printable
from warmer_server.cli.files.contents import Contents
from warmer_server.cli.files.roles import Roles
from warmer_server.cli.files.table import ABSENT, is_empty, shown

_KINDS = {str: "text", int: "number", float: "number", bool: "true or false", dict: "object"}
_DIGITS = re.compile(r"-?[0-9.,]+")
_AMOUNT = re.compile(r"\W{0,2}\d[\d.,]* ?\D{0,3}")


def summarise(contents: Contents, roles: Roles, source: str) -> str:
    facts = {"id": "the row numbers, from 0; --id names a column"}
    if roles.id is not None:
        facts["id"] = quoted(roles.id) if roles.id else "the first column"
    if contents.vectors is not None:
        facts["vector"] = f"{contents.vectors.shape[1]:,} dimensions, from {source}"
    elif roles.geometry:
        facts[roles.geometry] = source
    else:
        facts["vector"] = "none, so searches are blind until the catalog has learned"
    if roles.demand is not None:
        facts["demand"] = quoted(roles.demand)
    fields = contents.metadata.columns.items()
    facts["metadata"] = ", ".join(f"{quoted(f)} ({_kind(v, contents)})" for f, v in fields)
    facts["private"] = ", ".join(map(quoted, contents.metadata.private))
    left_out = [f"{quoted(name)} ({why})" for name, why in roles.left_out.items()]
    if unreadable := contents.table.size - len(contents.ids):
        left_out.append(f"{unreadable:,} of the pictures, named above")
    facts["left out"] = ", ".join(left_out)

    lines = [printable(f"Read {len(contents.ids):,} items from {contents.path}.")]
    for title, fact in facts.items():
        lines += textwrap.wrap(
            printable(fact), 100, initial_indent=f"  {title:11}", subsequent_indent=" " * 13
        )
    return "\n".join(lines)


def _kind(values: Sequence[Any], contents: Contents) -> str:
    """What a field holds. If one stray cell keeps a column from being numbers, it is named."""
    types = set(map(type, values)) - {type(ABSENT), type(None)}
    kinds = " or ".join(sorted({_KINDS.get(kind, "list") for kind in types})) or "empty"
    sample = [bool(_AMOUNT.fullmatch(str(value))) for value in values[:1000] if not is_empty(value)]
    if str in types and sum(sample) > len(sample) / 2:
        for row, value in enumerate(values):
            if not is_empty(value) and not _DIGITS.fullmatch(str(value)):
                return f"{kinds}: {contents.place(row)} has {shown(value)}"
    return kinds
