"""Checked trials: what the models see, beside the file's own columns."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from imm.arrays import Flags, Ints
from imm.data.people import participant_column
from imm.data.report import Report
from imm.data.selection import Selection
from imm.data.wheel_steps import wheel_steps
from imm.models.observations import Displays, Responses
from imm.models.wheel import COARSE


def task_period(options: Mapping[str, Any]) -> int:
    """The task's degrees in one turn of the model's circle, given the reading options."""
    return 180 if options.get("period") == 180 else 360


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Checked trials, as `imm.read` returns them.

    Row i of `table`, `displays` and `responses` is the same trial. Angles are in radians,
    relative to the target, on a full circle: orientations are doubled.

    Attributes
    ----------
    displays : Displays
        Each trial's `set_size`, and its non-targets' `colours` and `distances`.
    responses : Responses
        Each trial's `error` and, if there are times, its `rt` in seconds.
    table : DataFrame
        The file's own columns, for `by` and formulas.
    set_size_column : str
        The column of `table` that holds the set size.
    report : Report
        What the reader concluded (`options`), and the rows that it `left_out`.
    whole : Trials or None
        All the trials, if these are one model's view of them.
    selection : Selection or None
        The rows that `take` chose.

    Examples
    --------
    >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
    >>> len(trials), trials.responses.rt.tolist()
    (3, [0.9, 1.2, 2.0])
    """

    displays: Displays
    responses: Responses
    table: pd.DataFrame
    set_size_column: str
    report: Report
    whole: "Trials | None" = None  # if these are one model's view of other trials
    selection: Selection | None = None  # if `take` chose these

    @classmethod
    def of(
        cls, displays: Displays, responses: Responses, table: pd.DataFrame | None = None
    ) -> "Trials":
        """Trials that need no reading, such as simulated ones.

        Parameters
        ----------
        displays : Displays
            What was shown on each trial.
        responses : Responses
            The answers, as `imm.simulate` gives them.
        table : DataFrame, optional
            A row of conditions per trial. The column `set_size` is added.

        Returns
        -------
        Trials

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> (responses,) = imm.simulate(imm.fit(trials, "mixture2p"), trials)
        >>> len(imm.Trials.of(trials.displays, responses))
        200
        """
        conditions = pd.DataFrame() if table is None else table.reset_index(drop=True)
        conditions = conditions.assign(set_size=displays.set_size)
        report = Report(len(responses), participant=participant_column(conditions))
        responses = replace(responses, step=wheel_steps(responses.error, None, conditions, report))
        return cls(displays, responses, conditions, "set_size", report)

    @property
    def participant(self) -> str | None:
        """The column that tells people apart.

        Returns
        -------
        str or None
            With None, the trials count as one person's.

        Examples
        --------
        >>> imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "ID": [1, 1, 2]})).participant
        'ID'
        """
        return self.report.participant if self.report.participant in self.table else None

    @property
    def period(self) -> int:
        """The task's degrees in one turn of the model's circle.

        Returns
        -------
        int
            180 for orientations, and else 360.

        Examples
        --------
        >>> imm.read(pd.DataFrame({"error": [5, -20, 70]}), unit="degrees", period=180).period
        180
        """
        return task_period(self.report.options)

    def __len__(self) -> int:
        return len(self.responses)

    def __repr__(self) -> str:
        return str(self.report)

    def take(self, rows: Ints | Flags | slice) -> "Trials":
        """Some of the trials. Their report counts them, and a fit's scripts select them again.

        Parameters
        ----------
        rows : array of int, array of bool, or slice
            Positions counted from 0, or a mask with a value per trial.

        Returns
        -------
        Trials

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> len(trials.take(trials.table["rt"] < 1.5))
        2
        """
        before = self.selection or Selection(np.arange(len(self)), ~np.isnan(self.responses.error))
        selection, some = replace(before, rows=before.rows[rows]), self.subset(rows)
        report = selection.reported(self.report, some.table, self.set_size_column)
        return replace(some, report=report, selection=selection)

    def subset(self, rows: Ints | Flags | slice) -> "Trials":
        """`take` for a step inside a computation: quicker, and with the report left as it is.

        Parameters
        ----------
        rows : array of int, array of bool, or slice
            As for `take`.

        Returns
        -------
        Trials

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> some = trials.subset(slice(2))
        >>> len(some), some.report.trials
        (2, 3)
        """
        rows = rows if isinstance(rows, slice) else cast(Ints, np.asarray(rows))
        return replace(
            self,
            displays=self.displays.take(rows),
            responses=self.responses.take(rows),
            table=self.table.iloc[rows].reset_index(drop=True),
            whole=None,
            selection=None,
        )

    def seen_by(self, uses_times: bool) -> "Trials":
        """What a model explains. The result still counts as these trials.

        A model of errors alone has no use for a trial with no response. A model of times knows
        of a trial that timed out only that it did.

        Parameters
        ----------
        uses_times : bool
            Whether the model explains response times.

        Returns
        -------
        Trials

        Examples
        --------
        >>> table = pd.DataFrame({"error": [0.1, -2.4, None], "rt": [0.9, 1.2, None]})
        >>> trials = imm.read(table, period=360, deadline=3)
        >>> len(trials.seen_by(True)), len(trials.seen_by(False))
        (3, 2)
        """
        error, rt = self.responses.error, self.responses.rt
        if rt is None or self.responses.deadline is None:
            return self
        if uses_times:
            responses = replace(self.responses, error=np.where(np.isnan(rt), np.nan, error))
            return replace(self, responses=responses, whole=self)
        return replace(self.subset(~np.isnan(error)), whole=self)

    @property
    def source(self) -> dict[str, Any]:
        """Plain data that a saved fit keeps, so that code can be written to read these again.

        Returns
        -------
        dict
            The files, the reading options and any selection of rows.

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> trials.source["options"]["rt_unit"]
        'seconds'
        """
        if self.whole is not None:
            return self.whole.source
        report, selection, step = self.report, self.selection, self.responses.step
        answered = selection.answered if selection else ~np.isnan(self.responses.error)
        return {
            "files": report.files,
            "paths": report.paths,
            "options": report.options,
            "layouts": report.layouts,
            "file_column": report.file_column,
            "set_size_column": self.set_size_column,
            "largest_set_size": int(self.displays.set_size.max()),
            "text_columns": list(self.table.select_dtypes(exclude="number").columns),
            "coarse_wheel": step is not None and bool(step.max() > COARSE),
            "responses": int(answered.sum()),
            **({"people": report.people} if report.people else {}),
            **(selection.described() if selection else {}),
        }

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same set sizes and responses in the same order, on any platform.

        Returns
        -------
        str
            16 hexadecimal digits.

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> trials.fingerprint == trials.take([2, 1, 0]).fingerprint
        False
        """
        if self.whole is not None:
            return self.whole.fingerprint
        digest = hashlib.sha256()
        if self.responses.deadline:
            digest.update(repr(float(self.responses.deadline)).encode())
        # Plain arithmetic gives these, so they agree to the bit; distances may not.
        for values in (self.displays.set_size, self.responses.error, self.responses.rt):
            if values is not None:
                digest.update(np.rint(np.nan_to_num(values, nan=-9) * 1e6).astype("<i8").tobytes())
        return digest.hexdigest()[:16]
