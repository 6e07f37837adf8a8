"""Spoils a sound request, knowing only the types of its fields."""

import math
import struct

from google.protobuf.descriptor import FieldDescriptor as Field

TEXTS = [
    *("", " ", "0", "-1", "a" * 1025, "é" * 20_000, "😀" * 300, "\U000e0001" * 300, "\0", "\r\n"),
    *("\x1b[2J", "../..", "*", "{}", "}{", "%s%n{0}", "=1+1", "\ufeff", "f" * 32, "f" * 16),
    *("null", "[]", '{"a":', '{"a":NaN}', '{"price":1e999}', '{"price":' + "9" * 5000 + "}"),
    *('{"price":"\\ud800"}', '{"price":[[1],{},null]}', '{"a":' + "[" * 5000 + "]" * 5000 + "}"),
    *("00000000-0000-0000-0000-000000000000", "Ilx1ZDgwMCI=", "LTE=", "WyIiLCIoIl0=", "MWU5OTk="),
    "OTk5OTk5OTk5OTk5OTk5OTk5OTk5OTk5",
]
NUMBERS = [0.0, -0.0, -1.0, 0.5, 1.0, 2.0, 5e-324, 1e-30, 1e9, 3e38, 1e308, math.inf, math.nan]
SMALL = [0, 1, 2, 3, 16, 17, 101, 10_001, 2**31 - 1]
INTEGERS = {
    Field.CPPTYPE_INT32: [*SMALL, -1, -(2**31)],
    Field.CPPTYPE_INT64: [*SMALL, -1, -(2**63), 2**63 - 1, 315_576_000_000],
    Field.CPPTYPE_UINT32: [*SMALL, 2**32 - 1],
    Field.CPPTYPE_UINT64: [*SMALL, 2**64 - 1],
    Field.CPPTYPE_ENUM: [0, 1, 2, 3, 99, -1],
}


class Mutator:
    """`words` are texts that mean something to the server, to be put where they do not belong."""

    def __init__(self, rng, words):
        self._rng = rng
        self._words = words

    def spoil_stream(self, messages):
        """Gives the messages as bytes: with some fields wrong, out of order, or garbled."""
        rng, fate = self._rng, self._rng.random()
        if fate < 0.9:
            for _ in range(rng.choice([1, 1, 1, 2, 3])):
                self._spoil(rng.choice(messages))
        sent = [message.SerializeToString() for message in messages]
        if 0.9 <= fate < 0.93:
            return rng.choices(sent, k=rng.randrange(4))
        if fate >= 0.93:
            place = rng.randrange(len(sent))
            sent[place] = self._garbled(sent[place])
        return sent

    def _spoil(self, message):
        rng = self._rng
        present = [field for field, _ in message.ListFields()]
        field = rng.choice(present if present and rng.random() < 0.5 else message.DESCRIPTOR.fields)
        value = getattr(message, field.name)
        if rng.random() < 0.1:
            message.ClearField(field.name)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            key_field, value_field = field.message_type.fields
            key = rng.choice([*value, self._scalar(key_field)])
            value[key] = self._scalar(value_field)
        elif hasattr(value, "extend"):
            self._spoil_list(field, value)
        elif field.message_type:
            value.SetInParent()
            self._spoil(value)
        elif field.type == Field.TYPE_BYTES:
            setattr(message, field.name, self._garbled(value))
        else:
            setattr(message, field.name, self._scalar(field))

    def _spoil_list(self, field, values):
        rng, fate = self._rng, self._rng.random()
        if values and fate < 0.2:
            values.extend([values[0]] * rng.choice([1, 1, 70, 300]))
        elif values and fate < 0.3:
            del values[rng.randrange(len(values))]
        elif field.message_type:
            self._spoil(rng.choice(values) if values and fate < 0.9 else values.add())
        elif values and fate < 0.9:
            values[rng.randrange(len(values))] = self._scalar(field)
        else:
            values.append(self._scalar(field))

    def _scalar(self, field):
        if field.cpp_type == Field.CPPTYPE_STRING:
            return self._rng.choice(self._rng.choice([TEXTS, TEXTS, self._words]))
        if field.cpp_type == Field.CPPTYPE_BOOL:
            return self._rng.random() < 0.5
        return self._rng.choice(INTEGERS.get(field.cpp_type, NUMBERS))

    def _garbled(self, data):
        rng = self._rng
        cut = 4 * rng.randrange(len(data) // 4 + 1)
        number = struct.pack("<f", rng.choice([0, -1, 1e-45, 3e38, -3e38, math.inf, math.nan]))
        return rng.choice(
            [
                data[: rng.randrange(len(data) + 1)],
                data[:cut] + rng.randbytes(4) + data[cut + 4 :],
                data[:cut] + number + data[cut + 4 :],
                number * (len(data) // 4),
                data * 2,
                rng.randbytes(rng.randrange(40)),
            ]
        )
