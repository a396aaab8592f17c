"""Where the Guide explains each table."""

from imm.results.tables.table import Table

# Tables of one name differ by method, which a column gives away.
_BY_COLUMN = {
    ("tests", "bf10"): "bayes#bayes-factors",
    ("comparison", "elpd"): "bayes#comparing-models",
    ("contrasts", "p"): "effects#means-and-contrasts",
}
_BY_NAME = {
    "summary": "fitting#over-participants",
    "comparison": "fitting#comparing-models",
    "tests": "effects#the-tests",
    "means": "effects#means-and-contrasts",
    "tutorial": "diffusion#jeams-mixture-tutorial",
    "priors": "bayes#priors",
    **dict.fromkeys(("description", "description-means"), "effects#describing-the-data"),
    **dict.fromkeys(("correlations", "reliability"), "effects#individual-differences"),
    **dict.fromkeys(("contrasts", "persons", "coefficients"), "bayes#results"),
    **dict.fromkeys(("description", "description-means"), "effects#describing-the-data"),
    **dict.fromkeys(("cells", "rows"), "data#what-you-get"),
}


def section_about(table: Table) -> str:
    for column in table.columns:
        if section := _BY_COLUMN.get((table.name, column.key)):
            return section
    return _BY_NAME.get(table.name, "fitting#results")
