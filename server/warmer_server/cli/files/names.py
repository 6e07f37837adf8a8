"""Finding columns by name, in any letter case."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from warmer.errors import quoted
from warmer_server.cli.files.table import FileError, Table

_NUMBERED = re.compile(r"(.*?)[ _.-]?(\d{1,9})")


def key(name: str) -> str:
    return name.strip().casefold()


def listed(names: Collection[str]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown if len(shown) <= 14 else [*shown[:10], "…", shown[-1]])


def find_column(table: Table, flag: str, given: str) -> str:
    if given in table.names:
        return given
    found = [name for name in table.names if key(name) == key(given)]
    if len(found) != 1:
        problem = f"{flag} names {quoted(given)}, but the columns are {listed(table.names)}"
        raise FileError(f"{problem}. {table.advice}")
    return found[0]


def find_columns(table: Table, flag: str, given: Iterable[str]) -> list[str]:
    """The columns that a flag names, as in `a,b,c`, `first..last` or `dim_*`."""
    names: list[str] = []
    for part in (part for g in given for part in ([g] if g in table.names else g.split(","))):
        if part in table.names:
            names.append(part)
        elif ".." in part:
            ends = [table.names.index(find_column(table, flag, end)) for end in part.split("..", 1)]
            between = table.names[min(ends) : max(ends) + 1]
            names += between if ends[0] < ends[1] else reversed(between)
        elif matching := [name for name in table.names if fnmatchcase(key(name), key(part))]:
            strays = [name for name in matching if stem_of(name) is None]
            if flag == "--vector" and 0 < len(strays) < len(matching):
                advice = "name the vector's columns as FIRST..LAST"
                raise FileError(f"{flag} {quoted(part)} also matches {listed(strays)}; {advice}")
            names += matching if strays else sorted(matching, key=number_of)
        else:
            names.append(find_column(table, flag, part))
    return list(dict.fromkeys(names))


def stem_of(name: str) -> str | None:
    """What comes before the number that a name ends in, if it ends in one."""
    match = _NUMBERED.fullmatch(key(name))
    return match[1] if match else None


def number_of(name: str) -> int:
    match = _NUMBERED.fullmatch(key(name))
    return int(match[2]) if match else 0


def series_among(names: Iterable[str]) -> list[list[str]]:
    """Columns that differ only in a final number, in order, with the longest series first."""
    by_stem = defaultdict(list)
    for name in names:
        if (stem := stem_of(name)) is not None:
            by_stem[stem].append(name)
    series = [sorted(names, key=number_of) for names in by_stem.values() if len(names) > 1]
    return sorted(series, key=len, reverse=True)
