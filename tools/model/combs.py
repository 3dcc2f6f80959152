"""A point's table for x25519_scalarmult_table(), as sys/psa_crypto/x25519/edwards.h defines it.

Plain affine arithmetic: the points are public.
"""

from textwrap import indent

P = 2**255 - 19
COMB_BYTES = 768
COMBS_MAX = 4
DEFAULT_COMBS = 2
_D = -121665 * pow(121666, -1, P) % P
_COLUMNS = 63
_TEETH = 4

_Point = tuple[int, int]
Entry = tuple[int, int, int]


def table(public_key: bytes, combs: int) -> list[list[Entry]] | None:
    """The entries of each comb; None for a point that is zero or lies on the twist."""
    point = _lift(int.from_bytes(public_key, "little") % 2**255 % P)
    if not point:
        return None
    doubles = [point]
    for _ in range(2 + _TEETH * _COLUMNS):
        doubles.append(_add(doubles[-1], doubles[-1]))
    span = -(-_COLUMNS // combs)
    return [_comb(doubles[3 + comb * span :: _COLUMNS]) for comb in range(combs)]


def initializer(combs: list[list[Entry]]) -> str:
    """The table as C: the braces of an array of x25519_comb_t."""

    def braces(parts: list[str], depth: int) -> str:
        return (
            "{ " * (depth - 1)
            + "{\n"
            + indent(",\n".join(parts), "  ")
            + "\n}"
            + " }" * (depth - 1)
        )

    def element(number: int) -> str:
        limbs = (f"{number >> shift & 0xFFFFFFFF:#010x}" for shift in range(0, 256, 32))
        return "{{" + ",".join(limbs) + "}}"

    return braces(
        [braces(["{" + ",\n ".join(map(element, e)) + "}" for e in comb], 2) for comb in combs], 1
    )


def _comb(teeth: list[_Point]) -> list[Entry]:
    points = teeth[:1]
    for x, y in teeth[1:_TEETH]:
        points = [_add(point, (sign * x, y)) for sign in (-1, 1) for point in points]
    half = (P + 1) // 2
    return [((y + x) * half % P, (y - x) * half % P, _D * x * y % P) for x, y in points]


def _lift(u: int) -> _Point | None:
    if u in (0, P - 1):
        return None
    y = (u - 1) * pow(u + 1, -1, P) % P
    square = (y * y - 1) * pow(_D * y * y + 1, -1, P) % P
    root = pow(square, (P + 3) // 8, P)
    roots = (root, root * pow(2, (P - 1) // 4, P) % P)
    return next(((x, y) for x in roots if x * x % P == square), None)


def _add(first: _Point, second: _Point) -> _Point:
    (x1, y1), (x2, y2) = first, second
    t = _D * x1 * x2 * y1 * y2 % P
    inverse = pow(1 - t * t, -1, P)
    return (x1 * y2 + y1 * x2) * (1 - t) * inverse % P, (y1 * y2 + x1 * x2) * (1 + t) * inverse % P
