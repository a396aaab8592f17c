"""The start state, written at build time so that it shows before Python has loaded."""

from pathlib import Path

from imm.app.explore import view as explore
from imm.app.fit import view as fit
from imm.app.html import h, to_html
from imm.app.plan import view as plan


def write_start_state(folder: Path) -> None:
    folder.mkdir()
    views = {"explore": explore.start_view(), "fit": fit.start_view(), "plan": plan.start_view()}
    for name, view in views.items():
        waiting = h("fieldset.starting", view, disabled=True, role="none")
        (folder / f"{name}.html").write_text(to_html(waiting), encoding="utf-8")
