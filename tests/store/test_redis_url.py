import pytest

from warmer_server.store.redis_url import parse


def test_a_password_may_hold_any_character():
    url = parse("rediss://app:p%40ss%2F%23+é@[::1]:6380/2?ssl_ca_certs=/etc/ca.pem")
    assert url.addresses == [("::1", 6380)]
    expected = {"username": "app", "password": "p@ss/#+é", "db": 2, "ssl_ca_certs": "/etc/ca.pem"}
    assert expected.items() <= url.connection.items()
    assert "p@ss" not in repr(url)


def test_sentinels_have_their_own_port_and_password():
    url = parse("redis+sentinel://:data@a,b:1/main/3?sentinel_password=watch")
    assert (url.addresses, url.service) == ([("a", 26379), ("b", 1)], "main")
    assert (url.connection["password"], url.connection["db"]) == ("data", 3)
    assert url.sentinel_connection["password"] == "watch"


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("hunter2@localhost:6379", "must begin with one of redis://"),
        ("redis://:hunter2/x@localhost", "percent-encode"),
        ("redis://:hunter2#x@localhost", "percent-encode"),
        ("redis://:hunter2?x@localhost", "percent-encode"),
        ("redis://:[hunter2@localhost", "percent-encode"),
        ("redis://app:hunter2", "NAME:PORT"),
        ("redis://localhost/hunter2", "the database must be a whole number"),
        ("redis://localhost?pasword=hunter2", "the options of a redis:// URL are db,"),
        ("redis://localhost?wait_aof", "wait_aof must be yes or no"),
        ("redis://localhost?ssl_ca_certs=ca.pem", "the options of a redis:// URL"),
        ("redis://localhost?timeout=0", "1 or more"),
        ("redis://:hunter2@a,b", "several hosts need"),
        ("redis+sentinel://:hunter2@a,b", "must name the primary"),
        ("redis+cluster://:hunter2@a,b/1", "only database 0"),
    ],
)
def test_a_bad_url_is_explained_and_not_quoted(text, saying):
    with pytest.raises(ValueError, match=saying) as caught:
        parse(text)
    assert "hunter2" not in str(caught.value)
