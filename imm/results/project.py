"""Trials and their named fits in one file, which the Fit page also writes and opens."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

from imm.data.options import ReadOptions, checked
from imm.data.project_file import SUFFIX, ProjectFile, is_project, told_apart
from imm.data.reader import read
from imm.data.trials import Trials
from imm.errors import InputError
from imm.results.result import Result
from imm.writing import write_whole, writing


class Project(NamedTuple):
    """What a project file holds."""

    trials: Trials | None
    fits: dict[str, Result]


def load_project(path: str | PathLike[str]) -> Project:
    """Reopen a project: its trials, read as they were then, and every fit. This runs no code.

    Parameters
    ----------
    path : str or path
        A file from "Save project" on the Fit page, or from `imm.save_project`.

    Returns
    -------
    trials : Trials or None
        None if the project holds only fits.
    fits : dict of str to Result
        By name.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> pd.DataFrame({"error": errors}).to_csv("trials.csv", index=False)
    >>> result = imm.fit(imm.read("trials.csv"), "mixture2p")
    >>> imm.save_project("study.imm", "trials.csv", {"first try": result})
    >>> trials, fits = imm.load_project("study.imm")
    >>> len(trials), list(fits)
    (200, ['first try'])
    """
    project = ProjectFile.open(path)
    names = told_apart([name for name, _ in project.fits])
    results = [Result.from_json(saved) for _, saved in project.fits]
    trials = read(list(project.files), **checked(project.options)) if project.files else None
    return Project(trials, dict(zip(names, results, strict=True)))


def save_project(
    path: str | PathLike[str],
    files: str | PathLike[str] | list[str | PathLike[str]],
    fits: Mapping[str, Result],
    **options: Unpack[ReadOptions],
) -> None:
    """Write files of trials, the way to read them and some fits as one project file.

    Parameters
    ----------
    path : str or path
        The file to write. Its name ends in ".imm".
    files : path or list of paths
        The files of trials. They are stored as they are.
    fits : dict of str to Result
        By name.
    **options
        Those of `imm.read`, where the files need any.

    Examples
    --------
    >>> pd.DataFrame({"error": [5, -20, 70]}).to_csv("trials.csv", index=False)
    >>> imm.save_project("study.imm", "trials.csv", {}, unit="degrees", period=180)
    >>> imm.read("study.imm").period
    180
    """
    if not is_project(path):
        raise InputError(f"The name of a project ends in {SUFFIX}. Choose another than {path}.")
    report = read(files, **options).report
    paths, chosen = dict(zip(report.files, report.paths, strict=True)), dict(report.options)
    if report.people:
        if not report.people["layout"]:
            raise InputError("A project holds files. Save the table of people, and give its path.")
        chosen["people"] = told_apart([*paths, Path(chosen["people"]).name])[-1]
        paths[chosen["people"]] = report.options["people"]
    contents = tuple((name, Path(each).read_bytes()) for name, each in paths.items())
    saved = tuple((name, result.to_json().encode()) for name, result in fits.items())
    project = ProjectFile(contents, chosen, saved)
    with writing(Path(path)):
        write_whole(Path(path), project.to_bytes())
