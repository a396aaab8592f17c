"""The works that a report's text cites."""

import re

# By the surnames and year with which a text cites them. Any other work stays an author and a year.
_WORKS = {
    ("Bays", "Catalao", "2009"): (
        "Bays, P. M., Catalao, R. F. G., & Husain, M. (2009). The precision of visual working "
        "memory is set by allocation of a shared resource. Journal of Vision, 9(10), 7. "
        "doi:10.1167/9.10.7"
    ),
    ("Oberauer", "", "2023"): (
        "Oberauer, K. (2023). Measurement models for visual working memory: A factorial model "
        "comparison. Psychological Review, 130(3), 841–852. doi:10.1037/rev0000328"
    ),
    ("Oberauer", "Lin", "2017"): (
        "Oberauer, K., & Lin, H.-Y. (2017). An interference model of visual working memory. "
        "Psychological Review, 124(1), 21–59. doi:10.1037/rev0000044"
    ),
    ("Oberauer", "Stoneking", "2017"): (
        "Oberauer, K., Stoneking, C., Wabersich, D., & Lin, H.-Y. (2017). Hierarchical Bayesian "
        "measurement models for continuous reproduction of visual features from working memory. "
        "Journal of Vision, 17(5), 11. doi:10.1167/17.5.11"
    ),
    ("Schurgin", "Wixted", "2020"): (
        "Schurgin, M. W., Wixted, J. T., & Brady, T. F. (2020). Psychophysical scaling reveals a "
        "unified theory of visual memory strength. Nature Human Behaviour, 4(11), 1156–1172. "
        "doi:10.1038/s41562-020-00938-0"
    ),
    ("van den Berg", "Awh", "2014"): (
        "van den Berg, R., Awh, E., & Ma, W. J. (2014). Factorial comparison of working memory "
        "models. Psychological Review."
    ),
    ("Zhang", "Luck", "2008"): (
        "Zhang, W., & Luck, S. J. (2008). Discrete fixed-resolution representations in visual "
        "working memory. Nature, 453(7192), 233–235. doi:10.1038/nature06860"
    ),
}
_SURNAME = r"(?:van den )?[A-Z][a-z]+"
_CITATION = re.compile(rf"({_SURNAME}(?:(?:, | & ){_SURNAME})*)(?: \(|, )(\d{{4}})")


def references(sources: str) -> list[str]:
    """For each citation in `sources`, such as "Zhang & Luck (2008)", in alphabetical order."""
    found = set()
    for authors, year in _CITATION.findall(sources):
        first, second, *_ = *re.split(", | & ", authors), ""
        short = f"{authors} ({year}). [Add the title and source.]"
        found.add(_WORKS.get((first, second, year), short))
    return sorted(found, key=str.lower)
