"""One visit: a table of people joins the trials, and the results speak of its scores."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.evidence import people_who_differ
from tests.browser.test_fit_page import button, choose, fit, in_memory, rest, results


def test_a_table_of_people_gives_correlations_and_bayes_factors(visit):
    trials, _ = people_who_differ(np.random.default_rng(1), people=6, each=60)
    table = trials.table[["ID"]].assign(error=trials.responses.error)
    people = trials.table[["ID", "score"]].drop_duplicates()
    page = visit("#fit")
    files = {"trials.csv": table, "people.csv": people}
    choose(page, *(in_memory(name, x.to_csv(index=False).encode()) for name, x in files.items()))
    expect(page.get_by_role("radio", name="Facts about the participants")).to_be_checked()
    button(page, "Confirm").click()
    rest(page)
    expect(page.get_by_text("Joined from people.csv by ID: score.")).to_be_visible()
    fit(page)
    expect(results(page)).to_contain_text("Correlations with scores")
    expect(results(page)).to_contain_text("Reliability of differences between people")

    page.get_by_role("radio", name="Bayesian").check()
    page.get_by_label("Correlate them across parameters").check()
    page.get_by_label("Cap on draws per chain").fill("100")
    page.get_by_text("Formulas, fixed values and optional parameters").first.click()
    page.get_by_label("kappa ~").fill("scale(score) + (1|p|ID)")
    fit(page)
    for text in ("Bayes factors for each term", "~ 1 + (1 | p | ID)"):
        expect(results(page)).to_contain_text(text)
