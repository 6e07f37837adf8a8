"""How far to believe each respondent, and how much say any one of them may have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning.choice import calibrate, chances
from warmer_server.engine.learning.comparisons import ANONYMOUS, Codes, Comparisons

# The kinds of respondent: how often each looks, and how often it clicks the first item unseen.
_LOOKS = np.array([1.0, 0.5, 0.0, 0.5, 0.0])
_CLICKS_FIRST = np.array([0.0, 0.0, 0.0, 0.5, 0.98])
_USUAL_MIX = np.array([20.0, 1.0, 1.0, 0.2, 0.5])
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
            [
                np.bincount(
                    self.voice,
                    np.log(
                        looks * looking + first * rows.on_top + (1 - looks - first) / rows.sizes
                    ),
                )
                for looks, first in zip(_LOOKS, _CLICKS_FIRST, strict=True)
            ]
        )
        likelihood = np.exp(evidence - evidence.max(axis=0))
        mix = _USUAL_MIX
        for _ in range(10):
            kinds = likelihood * mix[:, None]
            kinds /= kinds.sum(axis=0)
            mix = _USUAL_MIX + kinds.sum(axis=1)
        return type(self)(self.voice, (_LOOKS @ kinds).clip(_LEAST_TRUST, 1).astype(np.float32))

    def named(self, rows: Comparisons) -> dict[int, float]:
        """The trust of each named respondent."""
        codes, first = np.unique(rows.respondent, return_index=True)
        trusts = zip(codes.tolist(), self.trust[self.voice[first]].tolist(), strict=True)
        return {code: trust for code, trust in trusts if code != ANONYMOUS}


def trust_of(respondent: Codes, named: dict[int, float]) -> Floats:
    """Per row. Strangers get the benefit of the doubt."""
    return np.array([named.get(code, 1.0) for code in respondent.tolist()], np.float32)
