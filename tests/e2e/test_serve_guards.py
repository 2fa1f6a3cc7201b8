"""Bad clients, other hosts, proxies, and names that must stay hidden."""

import resource
import select
from contextlib import ExitStack

import pytest

from daemon import Daemon
from program import EXAMPLE
from served import NOW, dial, job_lines, numbered_jobs, raw_get, status_on
from waiting import wait_for

HEAD = b"GET /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\n"


def test_bad_requests_are_rejected_and_others_are_served():
    requests = [b"\xff\xfe\r\n\r\n", b"GET\r\n\r\n", b"GET nowhere HTTP/1.1\r\n\r\n",
                b"GET / HTTP/1.1\r\n\r\n", raw_get("/" + "a" * 50_000), raw_get("/../dev"),
                raw_get("/%2e%2e/dev"), raw_get("/api/v1/jobs?" + "a&" * 50),
                raw_get("/api/v1/jobs/%ff%"), raw_get("*"), HEAD + b"no colon\r\n\r\n",
                HEAD + b"X: y\r\n" * 9000, HEAD + b"Content-Length: 99999999999\r\n\r\n",
                HEAD + b"Content-Length: -1\r\n\r\n",
                HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
                HEAD.replace(b"GET", b"DELETE") + b"\r\n"]
    with Daemon(*EXAMPLE) as daemon:
        for request in requests:
            with dial(daemon, request) as connection:
                assert status_on(connection) in (None, *range(400, 500)), request[:80]
            assert daemon.get("jobs")["total"] > 0


def test_more_idle_connections_than_the_limit():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    with Daemon(*EXAMPLE) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(dial(daemon)) for _ in range(1200)]
        assert daemon.get("jobs/101")["id"] == "101"
        assert status_on(clients[0]) is None
        # The newest was not timed out, so it was not the time-out that freed a connection.
        clients[-1].sendall(raw_get("/healthz"))
        assert status_on(clients[-1]) == 200


def test_only_so_many_requests_may_wait():
    with Daemon(*EXAMPLE) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(dial(daemon, raw_get("/api/v1/status?after=1&wait=60s")))
                   for _ in range(620)]
        answered = select.poll()
        for client in clients:
            answered.register(client, select.POLLIN)
        wait_for(lambda: len(answered.poll(0)) == 20)
        assert daemon.get("jobs/101")["id"] == "101"
        daemon.reload()
        assert sorted(map(status_on, clients)) == [200] * 600 + [429] * 20


def test_replies_that_nobody_reads_cannot_fill_the_memory(write):
    with Daemon("--jobs", write("q.jsonl", numbered_jobs(5000, name="n" * 2000))) as daemon:
        with ExitStack() as stack:
            statuses = [status_on(stack.enter_context(
                dial(daemon, raw_get("/api/v1/jobs?limit=5000")))) for _ in range(14)]
            assert (statuses[0], statuses[-1]) == (200, 429)
            assert len(daemon.get("jobs?limit=100")["jobs"]) == 100
        wait_for(lambda: daemon.request("/api/v1/jobs?limit=5000").status == 200)


def test_a_policy_that_never_ends_is_given_up_on(write):
    write("loop.lua", """
        local calls = 0
        return { score = function(job)
          calls = calls + 1
          while job.wait > 600 do end
          return calls
        end }""")
    config = write("c.yaml", "site_factors: [{name: loop, policy: loop.lua,"
                             " limits: {job_instructions: 30000000}}]")
    with Daemon("--jobs", write("q.jsonl", numbered_jobs(2)), "-c", config, "--now", NOW) as daemon:
        assert daemon.get("forecast?job=1&vs=2")["series"][1]["priorities"][-1] is None
        assert daemon.get("curve?policy=loop")["series"][0]["points"][-1] is None
        assert daemon.get("jobs/1?vs=2")["versus"]["horizon"] == 0
        calls = daemon.get("forecast?job=1")["series"][0]["priorities"][0]
        assert calls < 50, "of some 400 that were asked for"


def test_only_our_own_names_are_answered_to(write):
    with Daemon(*EXAMPLE, "-c", write("c.yaml", "web: {hosts: [hpc.example.org]}")) as daemon:
        for host, status in {"localhost:1": 200, "127.0.0.1": 200, "[::1]:80": 200,
                             "HPC.example.org": 200, "other.example.org": 403, "": 400,
                             "localhost.example.org": 403, "localhost@example.org": 400}.items():
            for path in ("/", "/metrics", "/api/v1/jobs"):
                assert daemon.request(path, headers={"Host": host}).status == status, host


def test_a_prefix_may_be_passed_on_or_taken_off(write):
    with Daemon(*EXAMPLE, "-c", write("c.yaml", "web: {prefix: hpc/queue/}")) as daemon:
        assert daemon.prefix == "/hpc/queue" and daemon.get("jobs/101")["id"] == "101"
        assert daemon.request("").headers["Location"] == "/hpc/queue/"
        assert daemon.request("x/healthz").status == 404
        daemon.prefix = ""
        assert daemon.get("jobs/101")["id"] == "101"


SECRET_SITE = """
web: {anonymize: true, user_header: X-User, trusted_proxies: [%s]}
priority: {weights: {fairshare: 1000, assoc: 10}}
accounts: [{name: secretlab, users: [{name: secretuser, usage: 5}]},
           {name: ownlab, users: [{name: ann}]}]
site_factors:
  - {name: a, formula: "job.user == 'secretuser' and 5 or 0"}
  - {name: b, formula: "job.user == p.who and 5 or 0", params: {who: secretuser}}
  - {name: c, policy: c.lua}
  - {name: d, formula: "({secretuser = os})[job.user] and 1 or 0"}
"""
SECRET_POLICY = """
local favoured = { secretuser = function() return 1 end }
return { params = { who = "secretuser" }, score = function(job)
  assert(job.id ~= "2", job.user .. job.name)
  return job.cpus > 1 and favoured.secretuser() or #favoured
end }"""


def secret_site(write, proxy):
    fields = ("name", "user", "group", "application", "reservation", "comment", "admin_comment")
    secrets = {**{field: "secret" + field for field in fields}, "account": "secretlab"}
    jobs = [{"id": "1", **secrets}, {"id": "2", **secrets},
            {"id": "3", "user": "ann", "account": "ownlab", "name": "mine"},
            {"id": "4", "state": "running", **secrets}, {"id": "5", "state": "held", **secrets}]
    write("c.lua", SECRET_POLICY)
    return Daemon("--jobs", write("q.jsonl", job_lines(jobs)),
                  "-c", write("c.yaml", SECRET_SITE % proxy))


@pytest.mark.parametrize("viewer", [{}, {"X-User": "ann"}], ids=["nobody", "ann"])
def test_no_route_gives_a_hidden_name_away(write, viewer):
    routes = ["jobs", "jobs/1", "jobs/2?vs=3", "jobs/3?vs=2", "jobs/4", "jobs/5", "histogram",
              "jobs/1?partition=x", "forecast?job=2&vs=1", "curve?policy=c&job=2", "policies",
              "history", "status"]
    with secret_site(write, "127.0.0.1") as daemon:
        write("c.yaml", "accounts: [{name: a, parent: secretlab}]")
        write("q.jsonl", job_lines([{"id": "1", "submit": "secretuser"}]))
        assert daemon.reload()["reload_error"]
        wait_for(lambda: daemon.get("status")["stale"])
        for path in ["/metrics", *("/api/v1/" + route for route in routes)]:
            assert "secret" not in daemon.request(path, headers=viewer).text, path
        assert daemon.get("jobs?q=secret", headers=viewer)["total"] == 0
        for query in ("user=secretuser", "user=ann,secretuser", "account=secretlab", "user=none"):
            daemon.get("jobs?" + query, status=403, headers=viewer)


def test_viewers_see_their_own_names_only_through_a_trusted_proxy(write):
    ann = {"X-User": "ann"}
    with secret_site(write, "127.0.0.1") as daemon:
        for query in ("user=ann", "q=mine", "user=ann&account=ownlab"):
            rows = daemon.get("jobs?" + query, 200, ann)["jobs"]
            assert [row["name"] for row in rows] == ["mine"]
        write("c.yaml", SECRET_SITE % "127.0.0.2")
        daemon.reload()
        assert {row["user"] for row in daemon.get("jobs", 200, ann)["jobs"]} == {"(hidden)"}
        daemon.get("jobs?user=ann", 403, ann)


def test_an_anonymized_page_names_no_directory(write, tmp_path):
    with secret_site(write, "127.0.0.1") as daemon:
        assert daemon.get("policies")["policies"][2]["policy"] == "c.lua"
        for route in "policies", "status", "jobs", "jobs/2":
            assert str(tmp_path) not in daemon.request("/api/v1/" + route).text
