"""The mixture tutorial of the JEAM package, as settings and words. It imports nothing."""

from typing import Any

FILE = "Fennell2023_exp4.csv"

# Arguments of `imm.fit`. JEAM floors its density at 1e-14, which acts as an outlier component.
SETTINGS: dict[str, Any] = {
    "model": "cdm_mixture",
    "by": ["subjectNumber"],
    "formulas": ["drift ~ 0 + setSize", "p_guess ~ 0 + setSize"],
    "fix": ["p_guess[setSize=2]=0"],
    "outlier_density": 1e-14,
}

CREDIT = (
    "Data: Experiment 4 of Fennell & Ratcliff (2023), as distributed with the JEAM package under "
    "the MIT licence. The analysis follows JEAM's mixture tutorial."
)

WORDS = (
    "Six people saw two or four colours and reported one of them on a wheel. The model explains "
    "both where they answered and how long they took.",
    "Evidence starts at the centre of a disc and wanders until it reaches the rim, the threshold. "
    "The place where it arrives is the response. The time that it took, plus a fixed non-decision "
    "time (ndt), is the response time.",
    "When the item is remembered, the evidence drifts towards its colour, so the response is quick "
    "and close. A guess has no drift: it is slow, and ends anywhere on the rim.",
    "Each person gets one threshold, one ndt, one drift angle and a drift for each set size. Two "
    "items are taken to fit in memory, so p_guess is 0 at set size 2 and free at set size 4.",
)

PICTURE_TEXT = (
    "Two discs with example paths from the centre to the rim. With memory the paths are short and "
    "end near the target. Guesses meander and end anywhere. Below, the response times from memory "
    "form an early, narrow peak, and those of guesses a late, long tail."
)
