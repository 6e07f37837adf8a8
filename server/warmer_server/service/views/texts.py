"""Many strings packed end to end, which costs no Python object until one is read."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise

import numpy as np

from warmer_server.engine.arrays import Arrays, Slots


class Texts:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self._text = arrays[f"{name}_text"].data
        self._bounds = arrays[f"{name}_bounds"].astype("=i8", copy=False).data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> str:
        return str(self._text[self._bounds[index] : self._bounds[index + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return (str(self._text[start:stop], "utf-8") for start, stop in pairwise(self._bounds))

    def json_array(self, run: slice) -> tuple[Slots, bytes]:
        """Of a run of JSON texts: where those are that are not empty, and those as one array."""
        bounds = np.asarray(self._bounds[run.start : run.stop + 1])
        filled = np.flatnonzero(np.diff(bounds))
        text = np.asarray(self._text[bounds[0] : bounds[-1]])
        separated = np.insert(text, bounds[filled[1:]] - bounds[0], ord(","))
        return run.start + filled, b"[%b]" % separated.tobytes()

    @property
    def mean_bytes(self) -> int:
        return len(self._text) // len(self)


class TextsDraft:
    def __init__(self) -> None:
        self._text = bytearray()
        self._bounds = array("q", [0])

    def extend(self, texts: Sequence[str]) -> None:
        encoded = list(map(str.encode, texts))
        self._bounds.extend(islice(accumulate(map(len, encoded), initial=len(self._text)), 1, None))
        self._text += b"".join(encoded)

    def packed(self, name: str) -> Arrays:
        return {
            f"{name}_text": np.frombuffer(self._text, np.uint8),
            f"{name}_bounds": np.frombuffer(self._bounds, np.int64),
        }


def pack_texts(name: str, texts: Sequence[str]) -> Arrays:
    draft = TextsDraft()
    draft.extend(texts)
    return draft.packed(name)
