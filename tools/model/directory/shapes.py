"""The part of CBOR that directories use, and checks of what an item looks like."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

import cbor2
from pydantic import Field, Strict, TypeAdapter

from ..errors import SphinxnetError
from .entry import ID_MAX

DAMAGED = "it is cut off or not a signed directory"
MALFORMED = "its contents are malformed"

_ITEMS_MAX = 12 * ID_MAX
"""An entry has up to 11. Each takes a hundred times more memory than its one byte in a file."""
_UNSIGNED, _BYTES, _TEXT, _ARRAY, _MAP, _TAG = 0, 2, 3, 4, 5, 6
_TAGS = (18, 98)
_FOLLOWING = {24: 1, 25: 2, 26: 4}
"""How many bytes have an item's number, if the head's low bits do not."""

Int = Annotated[int, Strict()]
U32 = Annotated[Int, Field(ge=0, lt=2**32)]
Bytes = Annotated[bytes, Strict()]
Bytes16 = Annotated[Bytes, Field(min_length=16, max_length=16)]
Bytes32 = Annotated[Bytes, Field(min_length=32, max_length=32)]
Signature = Annotated[Bytes, Field(min_length=64, max_length=64)]
Items = Annotated[list[Any], Strict(), Field(max_length=ID_MAX)]
"""They are checked one by one, so that the first fault ends the work."""


class Shape:
    def __init__(self, annotation: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)

    def of(self, item: object) -> Any:
        return self._adapter.validate_python(item)


def parse(data: bytes) -> Any:
    """Raises ValueError for other types, longer forms and too many items, before it makes any."""
    at, wanted = 0, 1
    for _ in range(_ITEMS_MAX):
        kind, number = divmod(data[at], 32)
        at += 1
        if number >= 24:
            size = _FOLLOWING[number]
            number, at = int.from_bytes(data[at : at + size]), at + size
            if number < max(24, 1 << 4 * size):
                break
        if kind in (_BYTES, _TEXT):
            at += number
        elif kind in (_ARRAY, _MAP):
            wanted += number if kind == _ARRAY else 2 * number
        elif kind == _TAG and number in _TAGS:
            wanted += 1
        elif kind != _UNSIGNED:
            break
        if wanted > _ITEMS_MAX:
            break
        if not (wanted := wanted - 1):
            if at == len(data):
                return cbor2.loads(data)
            break
    raise ValueError("this is not a directory's CBOR")


@contextlib.contextmanager
def malformed_as(cause: str) -> Iterator[None]:
    """Whatever goes wrong with an item that has another shape than expected has this cause."""
    try:
        yield
    except (cbor2.CBORError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise SphinxnetError(cause) from None


def require(condition: object, cause: str = MALFORMED) -> None:
    if not condition:
        raise SphinxnetError(cause)
