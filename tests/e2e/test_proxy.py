"""The daemon behind a proxy: its Unix socket, whom it takes the viewer for, and a real Apache."""

import base64
import grp
import hashlib
import json
import os
import pwd
import re
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from daemon import Daemon
from manual import blocks
from program import EXAMPLE, ROOT, TIMEOUT, UNIVERSITY, rejection, run
from served import free_port, is_listening
from waiting import wait_for

HIDDEN = "(hidden)"
PAGE = "docs/reference/proxy.md"
RECIPE = ROOT / "examples" / "apache" / "moonrank.conf"
APACHE = Path("/usr/sbin/apache2")
MODULES = ("mpm_event authn_core authn_file authz_core authz_host authz_user auth_basic alias "
           "headers proxy proxy_http").split()
# Apache does not serve as root. The primary group of that user stands for both kinds of group.
OTHER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
GROUP = grp.getgrgid(OTHER.pw_gid).gr_name


@contextmanager
def short_directory():
    """pytest's own directories are too long for a socket, and closed to other users."""
    with tempfile.TemporaryDirectory(prefix="moonrank-") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.fixture
def path():
    with short_directory() as directory:
        yield directory / "http.sock"


def on_socket(path, *arguments):
    return Daemon(*EXAMPLE, *arguments, listen=f"unix:{path}")


def permissions(path):
    return stat.filemode(path.stat().st_mode)


def test_the_socket_is_private_and_goes_at_exit(path):
    with Daemon(*EXAMPLE, listen=f"unix:{path}", umask=0) as daemon:
        assert daemon.url == f"unix:{path}"
        assert daemon.get("jobs/101")["id"] == "101"
        assert permissions(path) == "srw-------"
    assert not path.exists()


def test_a_reload_opens_the_socket_to_a_group_and_closes_it_again(path, write):
    with on_socket(path, "-c", write("c.yaml", "version: 1")) as daemon:
        write("c.yaml", f"web: {{socket_group: {GROUP}}}")
        assert not daemon.reload()["reload_error"]
        assert (permissions(path), path.group()) == ("srw-rw----", GROUP)
        write("c.yaml", "web: {socket_group: no-such-group}")
        assert "there is no group 'no-such-group'" in daemon.reload()["reload_error"]
        assert (permissions(path), path.group()) == ("srw-rw----", GROUP)
        write("c.yaml", "version: 1")
        daemon.reload()
        assert permissions(path) == "srw-------"


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(path):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    with on_socket(path) as daemon:
        assert "another server listens" in rejection("serve", *EXAMPLE, "--listen", daemon.url)
        assert daemon.get("jobs/101")["id"] == "101"


def test_a_daemon_does_not_remove_the_socket_of_its_successor(path):
    with on_socket(path) as first:
        path.unlink()
        with on_socket(path) as second:
            assert first.stop() == 0
            assert second.get("jobs/101")["id"] == "101"


def test_a_path_that_cannot_be_the_socket_is_rejected_and_left_alone(path, write):
    def failure(place, *more):
        return rejection("serve", *EXAMPLE, "--listen", f"unix:{place}", *more)

    assert "create its directory" in failure(path / "below")
    assert "no group" in failure(path, "-c", write("c.yaml", "web: {socket_group: no-such}"))
    assert not path.exists()
    path.write_text("precious")
    link = path.with_name("link")
    link.symlink_to(path)
    assert "is not a socket" in failure(path) and "is not a socket" in failure(link)
    assert link.read_text() == "precious"
    for place in ("", "relative.sock", "/" + "x" * 107):
        assert "at most 107 bytes" in run("serve", *EXAMPLE, "--listen", f"unix:{place}",
                                          status=2).stderr


def test_on_a_socket_the_host_is_checked_only_against_a_list(path, write):
    with on_socket(path, "-c", write("c.yaml", "version: 1")) as daemon:
        daemon.get("status", 200, {"Host": "any.example"})
        write("c.yaml", "web: {hosts: [hpc.example]}")
        daemon.reload()
        daemon.get("status", 200, {"Host": "hpc.example"})
        daemon.get("status", 403, {"Host": "any.example"})


@pytest.mark.parametrize("keys, words", [
    ("user_header: X-User", "needs web.trusted_proxies"),
    ("listen: '127.0.0.1:1', socket_group: staff", "needs a Unix socket"),
    ("staff_users: [ann]", "needs web.user_header"),
    ("staff_groups: [staff]", "needs web.user_header"),
    ("user_domains: [uni.example]", "needs web.user_header"),
    ("user_domains: ['@uni.example']", "is not a domain"),
    ("staff_users: 'ann, bob'", "is not one name")])
def test_a_key_that_cannot_work_is_rejected(write, keys, words):
    assert words in rejection("rank", *EXAMPLE, "-c", write("c.yaml", f"web: {{{keys}}}"))


def trusting(write, keys):
    return write("c.yaml", "web: {anonymize: true, user_header: X-User, "
                           f"trusted_proxies: [127.0.0.1], {keys}}}")


def test_only_the_listed_domains_are_taken_off(write):
    with Daemon(*EXAMPLE, "-c", trusting(write, "user_domains: [uni.example, b.example], "
                                                "staff_users: ann")) as daemon:
        def seen_as(login):
            status = daemon.get("status", 200, {"X-User": login})
            return status["viewer"], status["anonymized"]

        for login in ("ann", "ann@uni.example", "ann@UNI.EXAMPLE", "ann@b.example"):
            assert seen_as(login) == ("ann", False)
        for login in ("ann@other.example", "ann@sub.uni.example", "ann@uni.example.org", "ann@",
                      "ann@other.example@uni.example", "@uni.example", "Ann", "ann, bob",
                      "a" * 300 + "@uni.example"):
            assert seen_as(login) == (login, True)


def test_a_proxy_that_adds_to_the_header_is_caught(write):
    with Daemon(*EXAMPLE, "-c", trusting(write, "staff_users: ann")) as daemon:
        reply = daemon.request("/api/v1/jobs", headers={"X-User": "ann", "x-user": "bob"})
        assert reply.status == 400 and "must replace that header" in reply.text


def test_staff_are_known_only_through_a_trusted_proxy_and_until_a_reload(write):
    def is_staff():
        return not daemon.get("status", 200, {"X-User": OTHER.pw_name})["anonymized"]

    config = trusting(write, f"staff_groups: [{GROUP}]")
    with Daemon(*EXAMPLE, "-c", config) as daemon:
        assert is_staff()
        assert daemon.get("status", 200, {"X-User": "daemon"})["anonymized"]
        config.write_text(config.read_text().replace("127.0.0.1", "127.0.0.2"))
        daemon.reload()
        assert not is_staff()
        trusting(write, "staff_users: []")
        daemon.reload()
        assert not is_staff()
    assert "web.staff_groups: there is no group 'nope'" in rejection(
        "serve", *EXAMPLE, "--listen", "127.0.0.1:0", "-c", trusting(write, "staff_groups: nope"))


def test_a_rejected_reload_is_undone_after_a_staff_group_has_gone(write):
    groups = write("group", "admins:x:4000:\n")
    runner = ("unshare", "--map-root-user", "--mount", "sh", "-c",
              'mount --bind "$0" /etc/group && exec "$@"', groups)
    if subprocess.run([*runner, "true"], capture_output=True, check=False).returncode:
        pytest.skip("a process cannot have groups of its own without namespaces")
    config = trusting(write, "staff_groups: [admins]")
    with Daemon(*EXAMPLE, "-c", config, runner=runner) as daemon:
        groups.write_text("operators:x:4000:\n")
        trusting(write, "staff_groups: [operators], staff_users: [bob]")
        config.write_text(config.read_text() + "\nsite_factors: [{policy: nonesuch}]")
        assert daemon.reload()["generation"] == 1
        assert daemon.get("status", 200, {"X-User": "bob"})["anonymized"]


def test_staff_get_from_every_route_what_an_open_server_shows(write, tmp_path):
    def replies(daemon, login):
        texts = [daemon.request("/api/v1/" + route, headers={"X-User": login}).text
                 for route in routes]
        return [re.sub(r'"\w+_seconds": ?[^,}]+', "", text) for text in texts]

    config = trusting(write, "staff_users: [boss]")
    config.write_text(config.read_text() + "\nsite_factors: [{policy: xfactor}]")
    with Daemon(*UNIVERSITY, "-c", config, "--history", tmp_path / "history.db") as daemon:
        first, second = daemon.get("jobs?limit=2", 200, {"X-User": "boss"})["jobs"]
        job, user = first["id"], first["user"]
        wait_for(lambda: daemon.request(f"/api/v1/history?job={job}").status == 200)
        routes = ["jobs", f"jobs?user={user}", f"jobs?account={first['account']}", f"jobs?q={user}",
                  f"jobs/{job}?vs={second['id']}", "starts", f"starts?user={user}",
                  f"starts?id={job}&try=time_limit=10m", f"user?name={user}", "policies",
                  f"history?job={job}"]
        daemon.wait_until_idle()
        for_staff, for_others = replies(daemon, "boss"), replies(daemon, "guest")
        assert not any(HIDDEN in text or '"error":"' in text.replace(" ", "") for text in for_staff)
        assert all(ours != theirs for ours, theirs in zip(for_staff, for_others))
        config.write_text(config.read_text().replace("anonymize: true", "anonymize: false"))
        daemon.reload()
        daemon.wait_until_idle()
        assert replies(daemon, "boss")[:-1] == for_staff[:-1]
        assert json.loads(for_staff[-1])["user"] == user


class Site:
    """Apache with the shipped recipe, before a daemon with the manual's configuration."""

    def __init__(self, directory):
        self.directory, self.port = directory, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        digest = base64.b64encode(hashlib.sha1(b"secret").digest()).decode()
        logins = ("alice@uni.example", "alice@other.example", "ann@uni.example")
        (directory / "htpasswd").write_text("".join(f"{name}:{{SHA}}{digest}\n" for name in logins))
        (directory / "moonrank.yaml").write_text(self.localise(blocks(PAGE, "yaml")[0]))
        (directory / "httpd.conf").write_text("".join(
            f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n" for name in MODULES
        ) + f"ServerName localhost\nListen 127.0.0.1:{self.port}\nPidFile httpd.pid\n"
            f"ErrorLog error.log\nUser {OTHER.pw_name}\nGroup {GROUP}\nStartServers 1\n"
            + self.localise(RECIPE.read_text()))

    def localise(self, text):
        text = re.sub("/(run|etc)/moonrank", str(self.directory), text)
        text = re.sub("www-data|hpc-staff", GROUP, text)
        return text.replace("https://hpc.uni.example", self.url)

    def shell(self, script):
        return subprocess.run(["sh", "-ec", self.localise(script)], capture_output=True, text=True,
                              timeout=TIMEOUT, check=True).stdout

    def curl(self, path, *options):
        """Returns the status and the body."""
        body, status = subprocess.check_output(
            ["curl", "-sS", "--path-as-is", "-w", "\n%{http_code}", *options, self.url + path],
            text=True, timeout=TIMEOUT).rsplit("\n", 1)
        return int(status), body

    def users_shown(self, login, *options):
        status, body = self.curl("/queue/api/v1/jobs", "-u", f"{login}:secret", *options)
        assert status == 200, body
        return {row["user"] for row in json.loads(body)["jobs"]}


@pytest.fixture(scope="module")
def apache():
    if not APACHE.exists():
        pytest.skip("Apache is not installed")
    with short_directory() as directory:
        site = Site(directory)
        with Daemon(*UNIVERSITY, "-c", directory / "moonrank.yaml", listen=None), subprocess.Popen(
                [APACHE, "-d", directory, "-f", "httpd.conf", "-DFOREGROUND"],
                start_new_session=True) as server:
            try:
                wait_for(lambda: server.poll() is not None or is_listening(site.port))
                assert server.poll() is None
                yield site
            finally:
                server.terminate()


def test_apache_names_the_viewer(apache):
    assert apache.curl("/queue/api/v1/jobs")[0] == 401
    assert apache.users_shown("alice@uni.example") == {"alice", HIDDEN}
    assert apache.users_shown("alice@other.example") == {HIDDEN}
    assert {"alice", "bob"} <= apache.users_shown("ann@uni.example")


@pytest.mark.parametrize("headers", [
    ["X-Remote-User: ann"], ["x-remote-user: ann", "X-Remote-User: ann"], ["X_Remote_User: ann"],
    ["X-Remote-User: ann", "Connection: X-Remote-User"]])
def test_a_client_cannot_name_the_viewer(apache, headers):
    options = [word for header in headers for word in ("-H", header)]
    assert apache.users_shown("alice@uni.example", *options) <= {"alice", HIDDEN}
    assert apache.curl("/queue/api/v1/jobs", *options)[0] == 401


def test_only_the_metrics_are_open_to_prometheus(apache):
    status, body = apache.curl("/queue/metrics")
    assert status == 200 and "moonrank_nready" in body
    assert apache.curl("/queue/metrics", "--interface", "127.0.0.2")[0] == 403
    for path in ("metrics/../api/v1/jobs", "metrics/%2e%2e/api/v1/jobs", "metrics/api/v1/jobs"):
        assert apache.curl("/queue/" + path, "-H", "X-Remote-User: ann")[0] in (400, 401, 404)


def test_the_page_works_under_apaches_path(apache, page):
    login = base64.b64encode(b"ann@uni.example:secret").decode()

    def send_headers(headers):
        page.driver.execute_cdp_cmd("Network.enable", {})
        page.driver.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": headers})

    send_headers({"Authorization": f"Basic {login}"})
    try:
        page.open(f"{apache.url}/queue")
        assert "alice" in page.text() and HIDDEN not in page.text()
        page.open(page.run("return document.querySelector('tbody a').href"))
        assert page.driver.current_url.startswith(f"{apache.url}/queue/?job=")
        assert not page.text("#banners") and not page.complaints()
    finally:
        send_headers({})


def test_the_manual_shows_the_recipe_and_its_commands_work(apache):
    assert blocks(PAGE, "apache") == [RECIPE.read_text()]
    direct, proxied = (apache.shell(script.replace("-u alice@uni.example",
                                                   "-u alice@uni.example:secret"))
                       for script in blocks(PAGE, "sh"))
    assert (direct, proxied) == ("ok\n", '"alice"\n')
