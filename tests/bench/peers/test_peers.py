import numpy as np
import pytest

from tests.bench.peers.gamma_ckl import GammaCkl
from tests.bench.peers.somhunter import SomHunter

pytest.importorskip("qdrant_edge", reason="the peers need the bench dependency group")

from tests.bench.peers.qdrant import Qdrant

VECTORS = np.random.default_rng(0).normal(size=(300, 6))
DEMAND = np.random.default_rng(1).uniform(1, 3, 300)


def screens_until(target, search):
    screens = [next(search)]
    while target not in screens[-1]:
        gaps = np.linalg.norm(VECTORS[screens[-1]] - VECTORS[target], axis=1)
        screens.append(search.send(screens[-1][gaps.argmin()]))
    return screens


@pytest.fixture
def peer(request):
    peer = request.param(VECTORS, DEMAND)
    yield peer
    peer.close()


@pytest.mark.parametrize("peer", [Qdrant, SomHunter, GammaCkl], indirect=True)
def test_every_setting_is_far_better_than_a_scan_and_repeats_nothing(peer):
    rng = np.random.default_rng(2)
    for setting in peer.settings():
        searches = [screens_until(t, peer.search(4, rng, **setting)) for t in range(10)]
        assert np.mean([len(screens) for screens in searches]) < 12
        assert all(len(np.unique(screens)) == 4 * len(screens) for screens in searches)


@pytest.mark.parametrize("peer", [Qdrant], indirect=True)
@pytest.mark.parametrize("discover", [True, False])
def test_the_shortcut_shows_what_a_full_scan_does(peer, discover):
    # Without the demand, context search ties every item that satisfies all the pairs.
    setting = {"discover": discover, "by_demand": not discover}
    for target in range(10):
        quick, full = (
            screens_until(
                target, peer.search(2, np.random.default_rng(target), shortcut=on, **setting)
            )
            for on in (True, False)
        )
        assert quick == full
