"""A catalog that serves simulated searches and learns as it goes."""

import itertools

import numpy as np

from tests.bench.harness import CAP

_FIRST_FIT = 100
_GROWTH = 1.5


class Shop:
    """Automatic fits wait on the clock. So that runs repeat, these are asked for instead, a little
    less often than the server would have them.

    Attributes:
        sought: The targets of the searches served so far.
    """

    def __init__(self, client, dataset, choices, seed, name=None, **options):
        self.client, self.dataset, self.choices, self.seed = client, dataset, choices, seed
        self.name, self.sought = name or dataset.name, []
        dataset.upload(client, self.name, learn=False, **options)

    def serve(self, people, total, named=True):
        """Until so many searches have been served. The people take turns."""
        stops = [total]
        while stops[-1] / _GROWTH > max(len(self.sought) * 1.2, _FIRST_FIT):
            stops.append(round(stops[-1] / _GROWTH))
        turns = itertools.islice(itertools.cycle(people.items()), len(self.sought), None)
        for stop in reversed(stops if total > len(self.sought) else []):
            targets = self.dataset.targets(stop - len(self.sought), [self.seed, 1, stop])
            for target, (name, person) in zip(targets, turns, strict=False):
                self._play(person, target, len(self.sought), respondent=name if named else None)
                self.sought.append(target)
            self.client.learn(self.name)

    def measure(self, people, count):
        """The targets and screens of new searches, which teach the catalog nothing."""
        targets, turns = self.dataset.targets(count, [self.seed, 0]), list(people.values())
        screens = [
            self._play(turns[number % len(turns)], target, (1 << 30) + number, learn=False)
            for number, target in enumerate(targets)
        ]
        return np.array(targets), np.array(screens)

    def _play(self, person, target, number, **options):
        seed = self.seed << 32 | number
        search = self.client.start_search(
            self.name, choices=self.choices, max_screens=CAP, seed=seed, **options
        )
        return person.play(search, target).screens
