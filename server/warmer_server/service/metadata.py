"""Metadata is JSON text. Values pass through unparsed, so that they come back as they went in."""

from collections.abc import Collection
from typing import Any

import msgspec

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_OBJECTS = msgspec.json.Decoder(list[dict[str, msgspec.Raw]])
_NULL = msgspec.Raw(b"null")


def fault_in(text: str) -> str | None:
    """Why the text is not a JSON object, if it is not."""
    try:
        is_object = not text or isinstance(msgspec.json.decode(text), dict)
    except (msgspec.DecodeError, RecursionError) as error:
        return f"the metadata is not valid JSON: {error}"
    return None if is_object else "the metadata must be a JSON object"


def fields_in(objects: bytes) -> set[str]:
    """The fields that any object of a JSON array has."""
    return set().union(*_OBJECTS.decode(objects))


def values_in(objects: bytes, field: str) -> list[Any]:
    """One field of each object of a JSON array, or None where it is missing."""
    return [msgspec.json.decode(fields.get(field, _NULL)) for fields in _OBJECTS.decode(objects)]


def without(text: str, fields: Collection[str]) -> str:
    if not fields:
        return text
    return _text({name: raw for name, raw in _fields(text).items() if name not in fields})


def merged(text: str, update: str) -> str:
    """Fields of the update replace those of the text, and its nulls remove them."""
    fields = _fields(text)
    for name, raw in _fields(update).items():
        if raw == _NULL:
            fields.pop(name, None)
        else:
            fields[name] = raw
    return _text(fields)


def _fields(text: str) -> dict[str, msgspec.Raw]:
    return _FIELDS.decode(text) if text else {}


def _text(fields: dict[str, msgspec.Raw]) -> str:
    return msgspec.json.encode(fields).decode() if fields else ""
