"""How much the reader takes. The page checks these before it has pandas."""

from imm.errors import InputError

MAX_TRIALS = 1_000_000
MAX_BYTES = 200_000_000
# Titles, headers and empty lines are not trials, so a file may have somewhat more lines.
MAX_LINES = 1_100_000
MAX_TABLE_CELLS = 100_000_000
MAX_COLUMNS = 2000
MAX_SET_SIZE = 100
MAX_NESTING = 20


def too_large(what: str) -> InputError:
    return InputError(
        f"{what}, and the limit is {MAX_TRIALS:,} trials or {MAX_BYTES // 10**6} MB. Split the "
        "data, for example by participant, or drop the columns that you do not need."
    )


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise too_large(f"The data take {size / 1e6:,.0f} MB")


def too_deep(name: str) -> InputError:
    return InputError(
        f"{name} is nested more than {MAX_NESTING} levels deep. Save the trials by themselves."
    )
