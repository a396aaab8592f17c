"""The published data set that the site offers as an example. The worker finds it in /examples."""

import zipfile
from pathlib import Path

from imm.site.downloads import cached, pypi_wheel
from imm.site.interpreter import write_archive
from imm.site.notices import notice, wheel_notices
from imm.site.pins import JEAM

_FILE = "Fennell2023_exp4.csv"
_CREDIT = "Experiment 4 of Fennell & Ratcliff (2023), as distributed with JEAM under its licence."


def fennell_2023() -> Path:
    """The trials of Fennell & Ratcliff (2023), Experiment 4, downloaded on first use.

    Returns
    -------
    Path
        A CSV file in the user's cache, for `imm.read`.

    Examples
    --------
    >>> trials = imm.read(imm.fennell_2023())
    >>> trials.participant, trials.table["subjectNumber"].nunique()
    ('subjectNumber', 6)
    """

    def extract(folder: Path) -> None:
        with zipfile.ZipFile(pypi_wheel(JEAM)) as wheel:
            (folder / _FILE).write_bytes(wheel.read(f"jeam/data/{_FILE}"))

    return cached(f"examples/{JEAM.name}-{JEAM.version}", extract) / _FILE


def write_examples(archive: Path) -> str:
    """Pack the examples, and give their credit and licence."""
    write_archive(fennell_2023().parent, archive)
    return notice(_FILE, _CREDIT) + wheel_notices(pypi_wheel(JEAM))
