"""What the explorer keeps through a reload: its link, and the visitor's answers."""

import json
from collections.abc import Mapping
from dataclasses import replace
from random import Random

from imm.app.explore import game, link
from imm.app.explore.state import State, with_answers
from imm.display import Display


def to_store(state: State) -> dict[str, bytes]:
    answers = [
        [answer.display.places, answer.display.colours, answer.error, answer.seconds]
        for answer in (state.game.answers if state.game else ())
    ]
    return {"link": link.encode(state).encode(), "answers": json.dumps(answers).encode()}


def restored(state: State, parts: Mapping[str, bytes], with_link: bool) -> State:
    """A link in the address, or values from a fit, go before the stored link."""
    if with_link:
        state = link.decode(parts["link"].decode())
    answers = tuple(
        game.Answer(Display("circle", tuple(map(tuple, places)), tuple(colours), None), *response)
        for places, colours, *response in json.loads(parts["answers"])
    )
    return with_answers(state, replace(game.next_trial(None, 1, Random()), answers=answers))
