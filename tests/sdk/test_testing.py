import os
import tempfile

import pytest

from tests.support.catalogs import shown
from warmer.people import SLOPPY, Person
from warmer.testing import throwaway_server


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


def test_a_throwaway_server_ignores_the_environment_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("WARMER_REDIS_URL", f"unix://{tmp_path}/production.sock")
    with throwaway_server() as server, server.client() as client:
        assert client.list_catalogs() == []
        assert list(tmp_path.iterdir())
    assert server.process.returncode == 0
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(server.process.pid, 0)


def test_a_server_that_cannot_start_says_so(capfd):
    with pytest.raises(RuntimeError, match="did not start"), throwaway_server("--workers=none"):
        pass
    assert "--workers" in capfd.readouterr().err


def test_a_simulated_person_errs_the_same_way_for_a_seed(client, cloud):
    def picks(seed):
        search = client.start_search(cloud.name, seed=1)
        assert cloud.person(SLOPPY, seed).play(search, "item-7").result.id == "item-7"
        return [screen.answers[0].closest for screen in client.get_search(search.id).history]

    assert picks(0) == picks(0) != picks(1)


def test_one_who_overlooks_the_target_ranks_the_rest(client, cloud):
    search = client.start_search(cloud.name, choices=4)
    target, *others = shown(search)
    answer = cloud.person(Person(overlook=1, picks=3)).answer(search, target)
    assert sorted(answer["closest"]) == sorted(others)


def test_a_target_that_the_person_does_not_know_is_refused(client, cloud):
    with pytest.raises(ValueError, match='no vector for "nothing"'):
        cloud.person().play(client.start_search(cloud.name), "nothing")
