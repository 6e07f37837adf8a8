"""The quick run. `python -m tests.faults.run` is the long one, with every fault on every store."""

import pytest

from tests.faults import faults
from tests.faults.rigs import Rig
from tests.faults.trial import trial

QUICK = {
    "embedded": [*faults.OF_SERVERS, faults.kill_valkey],
    "redis": faults.OF_STORE["redis"],
    "sentinel": [faults.kill_primary],
    "cluster": [faults.kill_primary, faults.force_failover, faults.move_slot],
}


@pytest.mark.parametrize("kind", QUICK)
def test_no_acknowledged_answer_is_lost_or_doubled(kind, tmp_path):
    with Rig(kind, tmp_path) as rig:
        verdict = trial(rig, QUICK[kind], seed=1, pause=0.05)
    assert verdict.violations == []
    assert {"UNAVAILABLE", "STORE_UNAVAILABLE"} & set(verdict.outcomes), "no fault was felt"


def test_the_trial_catches_a_redis_that_goes_back_to_a_snapshot(tmp_path):
    def snapshot_then_kill(rig, rng):
        rig.store.client.save()
        faults.lose_replies_to_clients(rig, rng)  # Which lets some answers through meanwhile.
        faults.kill_redis(rig, rng)

    with Rig("redis", tmp_path, "--accept-data-loss", appendonly="no") as rig:
        verdict = trial(rig, [snapshot_then_kill], seed=1, pause=0.05)
    assert any(violation.startswith("lost: Answer") for violation in verdict.violations)
