"""MATLAB's .mat files, of versions 5 to 7."""

import io
import math
import struct
import warnings
import zlib
from typing import Any

from imm.data.limits import MAX_NESTING, too_deep, too_large
from imm.errors import InputError

# From MathWorks' "MAT-File Format".
_HEADER_BYTES, _MATRIX, _COMPRESSED, _SPARSE = 128, 14, 15, 5
_TYPES = {*range(1, 8), 9, 12, 13, 14, 16, 17, 18}
_SAVE_AGAIN = "In MATLAB, use writetable(t, 'trials.csv'), or save vectors or a struct with '-v7'."


def read_matlab(name: str, content: bytes, room: int) -> dict[str, Any]:
    """The file's variables, with structs as dicts."""
    from scipy.io import loadmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{name} is in MATLAB's format 7.3, which is not read. {_SAVE_AGAIN}")
    try:
        file: Any = io.BytesIO(_unpacked(name, content, room))
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(file, simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # scipy passes on whatever a damaged file causes
        raise InputError(f"{name} is damaged or cut short. {_SAVE_AGAIN}") from error
    found = {key: value for key, value in variables.items() if not key.startswith("__")}
    if "__function_workspace__" in variables and all(map(_is_object, found.values())):
        raise InputError(f"{name} holds a table or object that only MATLAB reads. {_SAVE_AGAIN}")
    return found


def _is_object(value: Any) -> bool:
    return type(value).__name__ == "MatlabOpaque"


def _unpacked(name: str, content: bytes, room: int) -> bytes:
    """scipy sets no limit on size or nesting, so it gets the variables unpacked and checked."""
    order = "<" if content[126:128] == b"IM" else ">"
    pieces, at, size = [content[:_HEADER_BYTES]], _HEADER_BYTES, 0
    while at < len(content):
        kind, length = struct.unpack_from(f"{order}II", content, at)
        piece = content[at : at + 8 + length]
        if kind == _COMPRESSED:
            piece = zlib.decompressobj().decompress(piece[8:], room - size + 1)
        at, size = at + 8 + length, size + len(piece)
        if size > room:
            raise too_large(f"{name} unpacks to more than {room / 1e6:,.0f} MB")
        _check(name, memoryview(piece), order, 0)
        pieces.append(piece)
    return b"".join(pieces)


def _check(name: str, elements: memoryview, order: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_deep(name)
    at = 0
    while at < len(elements):
        kind, length = struct.unpack_from(f"{order}II", elements, at)
        if kind >> 16:  # a small element, whose data are within its tag
            kind, length = kind & 0xFFFF, 0
        body = elements[at + 8 : at + 8 + length]
        if kind not in _TYPES or len(body) < length:
            raise ValueError("not an element")
        if kind == _MATRIX and length:
            flags, _, shape_type, shape_bytes = struct.unpack_from(f"{order}4I", body, 8)
            if shape_type == 5 and flags & 0xFF != _SPARSE:
                shape = struct.unpack_from(f"{order}{shape_bytes // 4}i", body, 24)
                if math.prod(shape) > length:
                    raise ValueError("more cells than bytes")
            _check(name, body, order, depth + 1)
        at += 8 + length + -length % 8
