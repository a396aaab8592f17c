"""The tables within nested data: structs, data frames, records, vectors and matrices."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from imm.data.limits import MAX_COLUMNS, MAX_LINES, MAX_NESTING, MAX_TABLE_CELLS, too_large
from imm.data.names import names_a_response

ELEMENT = "element"
_SCALARS = (str, int, float, bool, type(None))


@dataclass(frozen=True)
class Found:
    """Columns of equal length. A cell is a number, a text, None or a list."""

    columns: dict[str, list[Any]]
    unused: list[str] = field(default_factory=list)  # vectors of another length
    stacked: int = 0  # the number of tables that this one was made of

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def has_responses(self) -> bool:
        return any(map(_is_response, self.columns))


def plain(value: Any, depth: int = 0) -> Any:
    """A library's arrays as lists, dicts and scalars. Other objects become None."""
    if type(value) in _SCALARS:
        return value
    if depth > 2 * MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "_fieldnames"):  # a MATLAB struct within a matrix of cells
        return plain({key: getattr(value, key) for key in value._fieldnames}, depth)
    if hasattr(value, "dims"):  # R's matrix with names
        names = value.coords.get(value.dims[-1]) if value.ndim == 2 else None
        columns = None if names is None else dict(zip(names.values, value.values.T, strict=True))
        return plain(columns or value.values, depth)
    if not hasattr(value, "tolist") or getattr(value.dtype, "names", None):
        return None
    if getattr(value, "shape", ()) == (1,):  # R has no scalars
        return plain(value.tolist()[0], depth + 1)
    return value.tolist() if value.dtype.kind in "iufbU" else plain(value.tolist(), depth)


def tables_in(value: Any, path: str = "") -> Iterator[tuple[str, Found]]:
    """Each table, with a path such as "results.trials"."""
    if isinstance(value, dict):
        yield from _in_fields(value, path)
    elif records := _records(value):
        yield from _in_records(records, path)
    elif isinstance(value, list) and len(value) > 1:
        yield path, _matrix(value)


def _is_response(name: str) -> bool:
    return names_a_response([name.rpartition(".")[2]])


def _records(value: Any) -> list[dict[str, Any]]:
    """The dicts in a list, or in a list of such lists."""
    if not isinstance(value, list):
        return []
    first = next((item for item in value if item not in (None, [])), None)
    if isinstance(first, dict) or _records(first):
        parts = ([item] if isinstance(item, dict) else _records(item) for item in value)
        return list(chain.from_iterable(parts))
    return []


def _flat(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    if not prefix and dict not in map(type, fields.values()):
        return fields
    flat = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_LINES or columns > MAX_COLUMNS or rows * columns > MAX_TABLE_CELLS:
        raise too_large(f"The data have {rows:,} rows of {columns:,} columns")


def _beside(table: Found, fields: dict[str, Any]) -> Found:
    """Single values beside a table, such as the participant, hold for each of its rows."""
    single = {k: v for k, v in fields.items() if type(v) in _SCALARS and k not in table.columns}
    _check_size(len(table), len(table.columns) + len(single))
    columns = table.columns | {key: [value] * len(table) for key, value in single.items()}
    return Found(columns, table.unused, table.stacked)


def _in_fields(fields: dict[str, Any], path: str) -> Iterator[tuple[str, Found]]:
    # pandas writes each column as an object whose keys are the rows' numbers.
    if fields and all(isinstance(v, dict) and "0" in v for v in fields.values()):
        rows = dict.fromkeys(chain.from_iterable(fields.values()))
        _check_size(len(rows), len(fields))
        fields = {key: [cells.get(row) for row in rows] for key, cells in fields.items()}
    vectors = {k: v for k, v in fields.items() if isinstance(v, list) and v[1:] and not _records(v)}
    own = _side_by_side(vectors) if vectors else None
    if own:
        yield path, _beside(own, fields)
    for key, value in fields.items():
        if key not in vectors or (_shape(value)[1:] and not (own and key in own.columns)):
            for inner, table in tables_in(value, f"{path}.{key}".lstrip(".")):
                yield inner, _beside(table, fields)


def _shape(rows: list[Any]) -> tuple[int, ...]:
    if not (rows and isinstance(rows[0], list)):
        return (len(rows),)
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    return (len(rows), *widths) if len(widths) == 1 and min(widths) > 1 else (len(rows),)


def _side_by_side(vectors: dict[str, list[Any]]) -> Found | None:
    """The vectors and matrices that have a value, a row or a column for each trial."""
    shapes = {key: _shape(value) for key, value in vectors.items()}
    answers = [shape for key, shape in shapes.items() if _is_response(key)]
    if answers and len(answers[0]) == 2:
        return _unrolled(vectors, shapes, answers[0])
    lengths = Counter(shape[0] for shape in answers or shapes.values() if len(shape) == 1)
    if not lengths:
        return None
    count = max(lengths, key=lambda length: (lengths[length], length))
    columns = {
        key: value if len(value) == count else list(map(list, zip(*value, strict=True)))
        for key, value in vectors.items()
        if count in shapes[key]
    }
    return Found(columns, [key for key in vectors if key not in columns])


def _unrolled(vectors: dict[str, Any], shapes: dict[str, Any], shape: tuple[int, ...]) -> Found:
    """Matrices of people or blocks by trials. The longer side is taken for the trials."""
    columns = {
        key: list(chain(*(value if shape[0] <= shape[1] else zip(*value, strict=True))))
        for key, value in vectors.items()
        if shapes[key] == shape
    }
    numbers = {ELEMENT: np.repeat(np.arange(1, min(shape) + 1), max(shape)).tolist()}
    return Found(numbers | columns, [key for key in vectors if key not in columns], min(shape))


def _matrix(rows: list[Any]) -> Found:
    """The longer side is taken for the trials. A first row of texts names the columns."""
    shape = _shape(rows)
    columns: list[Any] = [rows] if len(shape) == 1 else rows
    if len(shape) == 2 and shape[0] >= shape[1]:
        columns = list(zip(*rows, strict=True))
    named = {column[0]: list(column[1:]) for column in columns if isinstance(column[0], str)}
    if len(named) == len(columns) and any(map(_is_response, named)):
        return Found(named)
    return Found({f"column_{n}": list(column) for n, column in enumerate(columns, 1)})


def _in_records(records: list[dict[str, Any]], path: str) -> Iterator[tuple[str, Found]]:
    """A record is a row, unless each holds a whole table, as with one for each participant."""
    rows = list(map(_flat, records))
    names = dict.fromkeys(chain.from_iterable(rows))
    answers = [row[name] for name in filter(_is_response, names) for row in rows if name in row]
    if any(answer is not None and not (type(answer) is list and answer[1:]) for answer in answers):
        inner = {}
    else:
        inner = _stacked(records, path)
    yield from inner.items()
    if names and not any(table.has_responses for table in inner.values()):
        _check_size(len(rows), len(names))
        yield path, Found({name: [row.get(name) for row in rows] for name in names})


def _stacked(records: list[dict[str, Any]], path: str) -> dict[str, Found]:
    by_path: dict[str, dict[int, Found]] = {}
    for number, record in enumerate(records, 1):
        for inner, table in _in_fields(record, path):
            if inner != path or table.has_responses:
                by_path.setdefault(inner, {})[number] = table
    stacked = {}
    for inner, tables in by_path.items():
        names = dict.fromkeys(name for table in tables.values() for name in table.columns)
        _check_size(sum(map(len, tables.values())), len(names))
        columns = {ELEMENT: [n for n, table in tables.items() for _ in range(len(table))]}
        for name in names:
            parts = (table.columns.get(name) or [None] * len(table) for table in tables.values())
            columns[name] = list(chain.from_iterable(parts))
        unused = sorted({name for table in tables.values() for name in table.unused})
        stacked[inner] = Found(columns, unused, len(tables))
    return stacked
