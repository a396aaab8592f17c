"""A plan as JSON, with every number exact."""

import json
from dataclasses import fields
from typing import Any

import pandas as pd

from imm.planning.experiment import Experiment
from imm.planning.findings import Plan


def to_json(plan: Plan) -> bytes:
    parts = _fields(plan) | {"design": _fields(plan.design)}
    tables = {name: _columns(t) for name, t in parts.items() if isinstance(t, pd.DataFrame)}
    rest = {name: value for name, value in parts.items() if name not in tables}
    return json.dumps({"tables": tables, **rest}).encode()


def from_json(content: bytes) -> Plan:
    parts = json.loads(content)
    tables = {name: _table(columns) for name, columns in parts.pop("tables").items()}
    return Plan(**parts | tables | {"design": Experiment(**parts["design"])})


def _fields(record: Plan | Experiment) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _columns(table: pd.DataFrame) -> dict[str, Any]:
    return {
        name: [table[name].tolist(), list(getattr(table[name].dtype, "categories", []))]
        for name in table.columns
    }


def _table(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Categorical(values, categories) if categories else values
            for name, (values, categories) in columns.items()
        }
    )
