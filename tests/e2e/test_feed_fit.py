"""Takes by named resources, account and queue, of several jobs, and of one task of an array."""

import pytest

from feed import CONFIG, Feed

TREE = CONFIG + "queues: [{name: root.system, offset: 5}, {name: root.tenants.a, fence: true}]\n"


@pytest.fixture(name="feed")
def running_feed(tmp_path):
    with Feed(tmp_path, TREE) as feed:
        yield feed


def ids(reply):
    return [job["id"] for job in reply["jobs"]]


def test_takes_by_resources_of_any_name_account_and_queue(feed):
    feed.submit({"id": "fpga", "resources": {"example.com/FPGA": 2, "disk": "1K"}},
                {"id": "art", "account": "art", "queue": "root.tenants.b"},
                {"id": "a", "queue": "root.tenants.a", "manual": 99},
                {"id": "system", "queue": "root.system"})
    feed.submit({"id": "fpga", "resources": {"disk": "1K", "example.com/FPGA": 2}})
    assert feed.drain(account="bio,art") == ["art"]
    assert feed.drain(queue="root.tenants,root.none") == ["a"]
    assert feed.drain(resources="example.com/fpga=1.5") == ["system"]
    job = feed.call("POST", "take", {"resources": {"example.com/fpga": 2, "disk": 1024}})
    assert job["resources"] == {"disk": 1024, "example.com/FPGA": 2}
    assert feed.change("fpga", cpus=2)["resources"] == job["resources"]
    assert feed.change("fpga", resources=None)["resources"] == {}


def test_a_change_of_queue_and_a_reload_reorder_the_tree(feed):
    feed.submit({"id": "a", "queue": "root.tenants.a", "manual": 99}, {"id": "none", "manual": 3},
                {"id": "system", "queue": "root.system"})
    assert [(row["id"], row["priority"]) for row in feed.rows()] == [
        ("system", 1), ("none", 3), ("a", 99)]
    assert feed.change("a", queue="root.other")["extra"] == {"queue": "root.other"}
    assert [row["id"] for row in feed.rows()] == ["a", "system", "none"]
    (feed.state.parent / "c.yaml").write_text(CONFIG + "queues: [{name: root.system.high}]\n")
    assert "job 'system': queue 'root.system' has children" in str(feed.reload())
    assert feed.drain() == ["a", "system", "none"]


def test_the_jobs_of_one_take_share_the_worker_and_its_key(feed):
    feed.submit(*({"id": name, "cpus": cpus} for name, cpus in zip("abcde", (3, 3, 2, 1, 1))))
    taken = feed.take(count=10, cpus=7, nodes=1, key="k")
    assert ids(taken) == ["a", "b", "d"] and len({job["run"] for job in taken["jobs"]}) == 3
    assert feed.take(count=10, cpus=7, key="k") == taken
    assert ids(feed.take(count=1)) == ["c"]
    assert feed.take(count=5, cpus=0) is None


def test_an_array_gives_its_tasks_one_by_one_across_a_restart(tmp_path):
    array = {"id": "a", "tasks": 4, "cpus": 2, "extra": {"command": "x"}}
    with Feed(tmp_path) as feed:
        feed.submit(array)
        task = feed.take(one_task="true", cpus=2)
        assert (task["id"], task["tasks"], task["extra"]) == ("a_0", 1, {"command": "x"})
    with Feed(tmp_path) as feed:
        assert feed.submit(array)["unchanged"] == 1
        feed.change("a_0", action="requeue", run=task["run"])
        taken = feed.call("POST", "take", {"one_task": True, "count": 9})["jobs"]
        assert [(job["id"], job["array_task"]) for job in taken] == [
            ("a_1", 1), ("a_2", 2), ("a", 3), ("a_0", 0)]
    with Feed(tmp_path) as feed:
        assert feed.running() == {job["id"]: job for job in taken}


def test_a_take_bypasses_the_jobs_that_it_passes_over(tmp_path):
    def counts(feed):
        return {row["id"]: row["site_factors"]["bypass"] for row in feed.rows()}

    config = "site_factors: [{policy: bypass}]"
    with Feed(tmp_path, config) as feed:
        feed.submit({"id": "wide", "cpus": 8, "manual": 100}, {"id": "last", "cpus": 8},
                    {"id": "elsewhere", "cpus": 8, "manual": 100, "partition": "other"},
                    {"id": "array", "tasks": 3, "manual": 50})
        feed.take(cpus=2, count=2, one_task="true")
        feed.change("wide", comment="edited")
        assert counts(feed) == {"wide": 2, "elsewhere": 0, "array": 0, "last": 0}
    with Feed(tmp_path, config) as feed:
        assert set(counts(feed).values()) == {0}
        assert "job.bypassed is not stored" in feed.log()


def test_a_take_names_queues_by_their_paths(feed):
    reply = feed.call("POST", "take?queue=root.system,tenants", status=400)
    assert "'tenants' is not below root" in reply["error"]


def test_bad_queues_and_resources_change_nothing(feed):
    feed.submit({"id": "a", "queue": "root.x.y"})
    before = feed.change("a", comment="look")
    for complaint, fields in [
            ("has children", {"queue": "root.tenants"}), ("not below root", {"queue": "batch"}),
            ("expected 0 or more", {"resources": {"fpga": -1}}),
            ("use 'cpus'", {"resources": {"cpu": 1}}),
            ("no amount", {"resources": {"fpga": "1,other=2"}}),
            ("no amount", {"resources": {"fpga": [1]}}),
            ("NAME=NUMBER", {"resources": {"fpga": "many"}}),
            ("given twice", {"resources": {"fpga": 1, "FPGA": 1}}),
            ("expected a name", {"resources": {"a=1,b": 1}}),
            ("limit of 32", {"resources": {f"r{number}": 1 for number in range(33)}})]:
        assert complaint in feed.send("POST", "jobs", [{"id": "ok"}, {"id": "b", **fields}]).text
        assert complaint in feed.send("PATCH", "jobs/a", {"cpus": 5, **fields}).text
        if "resources" in fields:
            assert complaint in feed.send("POST", "take", fields).text
    for terms in ("count=0", "count=1001", "one_task=perhaps", "resources=fpga=-1", "cpus=-1"):
        feed.call("POST", "take?" + terms, status=400)
    assert feed.change("a", comment="look") == before
    assert feed.drain() == ["a"]
