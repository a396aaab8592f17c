"""The Fit page without a browser: the same state, requests and tasks, called directly."""

import itertools
import pickle
from collections.abc import Generator
from pathlib import Path

from imm.app.fit import requests
from imm.app.fit import state as change
from imm.app.fit.choices import control_name
from imm.app.fit.records import Failure
from imm.app.fit.state import FitState
from imm.app.fit.view import view
from imm.app.fit.worker import tasks
from imm.app.html import text_of
from imm.errors import InputError
from imm.models.registry import MODELS
from imm.progress import finish

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
_keys = map(str, itertools.count())


def sent(value):
    return pickle.loads(pickle.dumps(value))


def ask(request, *more):
    task, data, fits, arguments = sent(request)
    answer = getattr(tasks, task)(data, fits, *arguments, *more)
    return sent(finish(answer) if isinstance(answer, Generator) else answer)


def load(files, given=None, state=None):
    key, given = next(_keys), given or {}
    upload = change.Upload(key, files, given, None, sent(tasks.read(key, files, given)))
    return change.receive_upload(state or FitState(), upload)


def input_file(name):
    return ((name, (INPUTS / name).read_bytes()),)


def as_file(table, name="trials.csv"):
    return ((name, table.to_csv(index=False).encode()),)


def setting(state, value, *control):
    return change.edit(state, control_name(*control), value)


def only(state, *models):
    for name in MODELS:
        state = setting(state, "on" * (name in models), "model", name)
    return state


def fitted(state):
    for analysis in state.plan()[0]:
        fit = ask(requests.fit(state, analysis), next(_keys))
        state = change.receive_fit(state, fit)
    return state


def reopened(state, saved):
    return change.receive_saved_fit(state, sent(tasks.reopen(next(_keys), saved)))


def answered(state):
    while wanted := requests.unanswered(state):
        try:
            answer = ask(wanted[0])
        except InputError as error:
            answer = Failure(str(error), refused=True)
        state = change.receive_answer(state, wanted[0], answer)
    return state


def page_text(state):
    return text_of(view(answered(state)))


def rows_of(fit, name):
    table = next(table for table in fit.tables if table.name == name)
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]
