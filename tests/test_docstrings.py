"""`help()` teaches the API: each argument and result is described, and each example runs."""

import doctest
import inspect
import re
from dataclasses import fields
from functools import cached_property

import numpy as np
import pandas as pd
import pytest

import imm
from imm.data.options import ReadOptions
from imm.fitting.bayes.groups import priors_in_force
from imm.fitting.tutorial import per_person
from imm.planning.experiment import Experiment
from imm.plots import planning, prior

# What `**options` and `**design` stand for.
KEYWORDS = {
    "read": list(ReadOptions.__annotations__),
    "plan": [field.name for field in fields(Experiment)],
}
# Their methods are what a model's author overrides, which the class and the manual explain.
INTERFACES = {"Model", "Parameter"}


def public():
    found = {name: getattr(imm, name) for name in imm.__all__}
    found |= {each.__name__: each for each in (priors_in_force, per_person)}
    for module in (planning, prior):
        found |= {
            name: each
            for name, each in vars(module).items()
            if getattr(each, "__module__", "") == module.__name__ and name[0] != "_"
        }
    for name, each in list(found.items()):
        if inspect.isclass(each) and name not in INTERFACES:
            members = inspect.getmembers_static(each)
            found |= {f"{name}.{k}": unwrapped(v) for k, v in members if k[0] != "_"}
    return {name: v for name, v in found.items() if inspect.isfunction(v) or inspect.isclass(v)}


def unwrapped(member):
    if isinstance(member, property):
        return member.fget
    return (
        member.func if isinstance(member, cached_property) else getattr(member, "__func__", member)
    )


def sections(documented):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def arguments(name, documented):
    if inspect.isclass(documented):
        documented = documented.__init__
    if not inspect.isfunction(documented):
        return set()
    listed = inspect.signature(documented).parameters.values()
    names = {each.name for each in listed if each.kind != each.VAR_KEYWORD or name not in KEYWORDS}
    return names - {"self", "cls"} | set(KEYWORDS.get(name, ()))


PUBLIC = public()


@pytest.mark.parametrize("name", PUBLIC)
def test_arguments_and_result_are_described(name):
    documented = PUBLIC[name]
    found = sections(documented)
    entries = found.get("Parameters") or found.get("Attributes", "")
    heads = re.findall(r"^(\S.*?)(?: :.*)?$", entries, flags=re.M)
    described = {each.strip(" *") for head in heads for each in head.split(",")}
    expected = arguments(name, documented)
    assert expected <= described
    if inspect.isfunction(documented):
        assert described <= expected
        assert "Returns" in found or documented.__annotations__["return"] is None


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = sections(PUBLIC[name]).get("Examples", "")
    test = doctest.DocTestParser().get_doctest(text, {"imm": imm, "np": np, "pd": pd}, name, "", 0)
    assert test.examples
    assert not any(doctest.SKIP in example.options for example in test.examples)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(test).failed == 0
