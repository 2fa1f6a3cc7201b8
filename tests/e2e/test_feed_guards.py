"""The token, the size of bodies, and the flags."""

import json

import pytest

from daemon import Daemon
from feed import BEARER, TOKEN, Feed, feed_arguments, raw_request
from program import EXAMPLE, rejection, run
from served import dial, status_on

ROUTES = [("POST", "jobs"), ("PATCH", "jobs/a"), ("DELETE", "jobs/a"), ("POST", "take"),
          ("GET", "running")]
SIGNED = f"Authorization: Bearer {TOKEN}"


@pytest.fixture(name="feed")
def running_feed(tmp_path):
    with Feed(tmp_path) as feed:
        yield feed


def test_every_route_needs_the_token(feed):
    feed.submit({"id": "a"})
    wrong = ["", "Bearer", "Bearer ", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}",
             f"Bearer {TOKEN}x", f"Bearer {TOKEN.upper()}", f"Bearer {TOKEN * 500}"]
    for method, route in ROUTES:
        for headers in ({}, *({"Authorization": text} for text in wrong)):
            reply = feed.request("/api/v1/" + route, method, None, headers)
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert feed.call("POST", "take", headers={"Authorization": f"bearer  {TOKEN}"})["id"] == "a"
    assert TOKEN not in feed.log()


def test_a_reload_rotates_the_token_unless_it_is_rejected(feed, write):
    write("token", "\n")
    feed.reload()
    assert "one word" in feed.log() and feed.take() is None
    write("token", "fresh\r\n")
    feed.reload()
    feed.call("POST", "take", status=401)
    feed.call("POST", "take", status=204, headers={"Authorization": "Bearer fresh"})


@pytest.mark.parametrize("method, route, headers, status", [
    ("POST", "jobs", ["Content-Length: 1000"], 401),
    ("POST", "jobs", ["Transfer-Encoding: chunked"], 401),
    ("POST", "jobs", [SIGNED, f"Content-Length: {(32 << 20) + 1}"], 413),
    ("PATCH", "jobs/a", [SIGNED, f"Content-Length: {(1 << 20) + 1}"], 413),
    ("DELETE", "jobs/a", [SIGNED, "Content-Length: 1"], 413),
    ("POST", "jobs", [SIGNED, "Content-Length: 9", "Content-Encoding: gzip"], 415),
    ("PUT", "jobs", [SIGNED, "Content-Length: 1"], 405),
])
def test_a_rejection_comes_before_the_body_is_sent(feed, method, route, headers, status):
    with dial(feed, raw_request(method, route, *headers)) as connection:
        assert status_on(connection) == status


def test_a_chunked_body_is_read_up_to_the_limit(feed):
    pieces = iter([b'[{"id"', b': "a"}', b"]"])
    assert json.loads(feed.request("/api/v1/jobs", "POST", pieces, BEARER).text)["submitted"] == 1
    pieces = iter([b'{"action": "hold"}', *[b" " * 65536] * 17])
    assert feed.request("/api/v1/jobs/a", "PATCH", pieces, BEARER).status == 413
    assert feed.drain() == ["a"]


def test_a_body_that_is_cut_short_submits_nothing(feed):
    dial(feed, raw_request("POST", "jobs", SIGNED, "Content-Length: 99", body='{"id": 1}')).close()
    assert feed.take() is None


def test_without_the_flag_the_routes_do_not_exist():
    with Daemon(*EXAMPLE) as daemon:
        assert [daemon.request("/api/v1/" + route, method, None, BEARER).status
                for method, route in ROUTES] == [405, 405, 405, 404, 404]


def test_the_flags_go_together(tmp_path, write):
    arguments = feed_arguments(tmp_path)
    assert "needs --token-file" in run("serve", *arguments[:2], status=2).stderr
    assert "goes with --feed" in run("serve", *EXAMPLE, *arguments[2:4], status=2).stderr
    assert "source itself" in run("serve", *EXAMPLE, *arguments, status=2).stderr
    for text in ("", "two words", "x" * 2000):
        assert str(write("token", text)) in rejection("serve", *arguments)
    assert not (tmp_path / "state.db").exists()
