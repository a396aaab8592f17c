"""Whether two fits are of the same trials. Plain data, so that the page can ask too."""

from collections.abc import Mapping
from dataclasses import dataclass, field

RESPONSES = "responses"
TOGETHER = "combinations of "


@dataclass(frozen=True)
class Identity:
    """Hashes by the name of what they cover, in words that a message can use."""

    used: Mapping[str, str]  # in any order of trials; empty in a fit that 0.1.0 saved
    recorded: Mapping[str, str] = field(default_factory=dict)  # what every saved fit tells

    def difference(self, other: "Identity") -> str:
        """The first thing that both used and that differs. Empty if there is none."""
        both = self.used and other.used
        one, two = (self.used, other.used) if both else (self.recorded, other.recorded)
        return next((name for name in one if one[name] != two.get(name, one[name])), "")

    def is_among(self, offered: Mapping[str, str]) -> bool:
        """Whether some trials, which have these hashes, hold each thing that the fit used."""
        parts = (name for name in self.used if not name.startswith(TOGETHER))
        return all(offered.get(name) == self.used[name] for name in parts)
