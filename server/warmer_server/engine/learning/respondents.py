"""How far to believe each respondent, and how much say any one of them may have."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning.choice import calibrate, chances
from warmer_server.engine.learning.comparisons import ANONYMOUS, Codes, Comparisons


class _Kind(NamedTuple):
    usual: float
    """How common such respondents are, before a catalog has shown otherwise."""
    looks: float
    clicks_first: float = 0.0
    reorders: bool = False
    """Whether the pick was moved to the front afterwards, as in (anchor, closer, farther)."""

    def chances(self, rows: Comparisons, looking: Floats) -> Floats:
        at_random = (1 - self.looks - self.clicks_first) / rows.sizes
        chances = self.looks * looking + self.clicks_first * rows.on_top + at_random
        if self.reorders:
            chances *= 0.98 * rows.sizes * rows.on_top + 0.02
        return np.asarray(chances)


_KINDS = (
    _Kind(20, looks=1),
    _Kind(5, looks=1, reorders=True),
    _Kind(1, looks=0.5),
    _Kind(0.2, looks=0.5, clicks_first=0.5),
    _Kind(1, looks=0),
    _Kind(0.5, looks=0, clicks_first=0.98),
)
_CAREFUL_LAPSE = 0.1
_LEAST_TRUST = 1e-3

_LARGEST_SAY = 0.05


def voices(respondent: Codes, group: Slots) -> Slots:
    """Numbers whoever spoke in each row: a named respondent, or else the search itself."""
    who = np.where(respondent == ANONYMOUS, -1 - group, respondent)
    return np.unique(who, return_inverse=True)[1]


def fair_weights(weights: Floats, voice: Slots) -> Floats:
    """Scales down whoever would have over a twentieth of the say, or twice an equal share."""
    says = np.bincount(voice, weights)
    share = max(_LARGEST_SAY, 2 / max(int((says > 0.5).sum()), 1))
    most = says.sum()
    for _ in range(100):
        most = min(most, share * np.minimum(says, most).sum())
    return np.asarray(weights * np.minimum(1, most / says.clip(1e-9))[voice], np.float32)


@dataclass(frozen=True, eq=False)
class Crowd:
    """The voices behind some comparisons."""

    voice: Slots
    """Per row."""
    trust: Floats
    """Per voice, the chance that it looks before it clicks."""

    @classmethod
    def trusted(cls, rows: Comparisons) -> Self:
        voice = voices(rows.respondent, rows.group)
        return cls(voice, np.ones(voice.max(initial=-1) + 1, np.float32))

    @property
    def weights(self) -> Floats:
        """How much each row counts in a fit.

        A search for a badly placed target looks half careless, and has the most to teach. So only
        those who seem to look less often than that lose weight.
        """
        return fair_weights((2 * self.trust).clip(max=1)[self.voice] ** 2, self.voice)

    def judged(self, rows: Comparisons, gaps: Floats) -> Self:
        """The same voices, each trusted as far as its picks agree with these gaps."""
        noise, _ = calibrate(gaps, rows.sizes, self.weights)
        looking = chances(gaps, rows.sizes, noise._replace(lapse=_CAREFUL_LAPSE))
        evidence = np.array(
            [np.bincount(self.voice, np.log(kind.chances(rows, looking))) for kind in _KINDS]
        )
        likelihood = np.exp(evidence - evidence.max(axis=0))
        mix = usual = np.array([kind.usual for kind in _KINDS])
        for _ in range(10):
            kinds = likelihood * mix[:, None]
            kinds /= kinds.sum(axis=0)
            mix = usual + kinds.sum(axis=1)
        trust = np.array([kind.looks for kind in _KINDS]) @ kinds
        return type(self)(self.voice, trust.clip(_LEAST_TRUST, 1).astype(np.float32))

    def named(self, rows: Comparisons) -> dict[int, float]:
        """The trust of each named respondent."""
        codes, first = np.unique(rows.respondent, return_index=True)
        trusts = zip(codes.tolist(), self.trust[self.voice[first]].tolist(), strict=True)
        return {code: trust for code, trust in trusts if code != ANONYMOUS}


def trust_of(respondent: Codes, named: dict[int, float]) -> Floats:
    """Per row. Strangers get the benefit of the doubt."""
    return np.array([named.get(code, 1.0) for code in respondent.tolist()], np.float32)
