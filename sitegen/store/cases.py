"""Long lists of numbers, one for each case of a report: its test's id, or its milliseconds."""

import struct
import sys
import zlib
from array import array
from collections.abc import Sequence

from sitegen.store.database import unpack

_WIDTH = 4


def pack_numbers(numbers: Sequence[int]) -> bytes:
    """Little-endian, with all first bytes together, then all second bytes. The high ones compress to nothing."""
    data = struct.pack(f"<{len(numbers)}i", *numbers)
    return zlib.compress(b"".join(data[byte::_WIDTH] for byte in range(_WIDTH)), 1)


def unpack_numbers(record: bytes) -> Sequence[int]:
    planes = unpack(record)
    count, data = len(planes) // _WIDTH, bytearray(len(planes))
    for byte in range(_WIDTH):
        data[byte::_WIDTH] = planes[byte * count : (byte + 1) * count]
    numbers = array("i", data)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
