"""R's .rda and .rds files."""

import io
import warnings
from importlib import import_module
from typing import Any

from imm.data.limits import too_deep, too_large
from imm.errors import InputError

_PACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
_WORKSPACE, _OBJECT = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n"), (b"X\n\0\0\0",)
SIGNATURES = (*_PACKERS, *_WORKSPACE, *_OBJECT)
_SAVE_AGAIN = "In R, use saveRDS(as.data.frame(trials), 'trials.rds') or write.csv."


def read_r(name: str, content: bytes, room: int) -> tuple[str, Any]:
    """Either "rda" and the objects by name, or "rds" and the one object. No R code is run."""
    try:
        plain = _unpacked(name, content, room)
        if not plain.startswith(_WORKSPACE + _OBJECT):
            raise InputError(f"{name} is compressed, and not R's. Unpack it, and read its files.")
        return "rda" if plain.startswith(_WORKSPACE) else "rds", _parsed(name, plain, room)
    except InputError:
        raise
    except RecursionError:
        raise too_deep(name) from None
    except Exception as error:  # rdata passes on whatever a damaged file causes
        problem = f"{name} is damaged, or holds objects that only R reads."
        raise InputError(f"{problem} {_SAVE_AGAIN}") from error


def _unpacked(name: str, content: bytes, room: int) -> bytes:
    for signature, module in _PACKERS.items():
        if content.startswith(signature):
            plain: bytes = import_module(module).open(io.BytesIO(content)).read(room + 1)
            if len(plain) > room:
                raise too_large(f"{name} unpacks to more than {room / 1e6:,.0f} MB")
            return plain
    return content


def _parsed(name: str, plain: bytes, room: int) -> Any:
    import rdata

    usual = rdata.parser.DEFAULT_ALTREP_MAP

    def counted(kind: bytes) -> Any:
        def expand(state: Any) -> Any:  # R stores 1:n as three numbers, whatever n is
            nonlocal room
            room -= 8 * abs(int(state.value[0]))
            if room < len(plain):
                raise too_large(f"{name} unpacks to too many numbers")
            return usual[kind](state)

        return expand

    sequences = {kind: counted(kind) for kind in (b"compact_intseq", b"compact_realseq")}
    with warnings.catch_warnings(action="ignore"):  # about classes, such as a tibble's
        parsed = rdata.parser.parse_data(plain, altrep_constructor_dict={**usual, **sequences})
        # A data frame's columns stay apart, since one may be a matrix or a list.
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": lambda columns, _: columns}
        return rdata.conversion.convert(parsed, classes, default_encoding="utf_8")
