"""`moonrank tune`: what it finds, what it never sees, and the file that it writes."""

import re
import shlex

import pytest

from program import ROOT, rejection, run, run_json

SAMPLE = ROOT / "examples" / "sample.swf"
BASE = ROOT / "conf" / "power-law.yaml"
QUICK = ("--vary", "power_law.b=0..4", "--vary", "power_law.threshold=6h..7d", "--trials", 24)
HEADER, JOBS = ([line for line in SAMPLE.read_text().splitlines(True) if (line[0] == ";") == kind]
                for kind in (True, False))
SLOWDOWN = "mean_bounded_slowdown"


def log_of(jobs):
    return "".join([line for line in HEADER if "MaxJobs" not in line] + jobs)


@pytest.fixture
def short(write):
    return write("short.swf", log_of(JOBS[:1200]))


def test_replay_reproduces_the_winner(write, tmp_path):
    saved = tmp_path / "tuned.yaml"
    result = run_json("tune", SAMPLE, "-c", BASE, *QUICK, "--limit", "none", "-o", saved)
    assert result["changed"] and result["generated"]
    assert result["fitted"]["winner"][SLOWDOWN] < result["fitted"]["base"][SLOWDOWN]
    half = result["fitted"]["jobs"]
    for part, jobs in (("fitted", JOBS[:half]), ("unseen", JOBS[half:]), ("whole", JOBS)):
        log = write("part.swf", log_of(jobs))
        for name, config in (("first_come", ()), ("base", ("-c", BASE)), ("winner", ("-c", saved))):
            replayed = run_json("replay", log, *config)["runs"][-1]
            assert result[part][name].items() <= replayed.items()
    assert re.findall("#.*", saved.read_text()) == re.findall("#.*", BASE.read_text())


def test_only_the_seed_and_the_earlier_jobs_choose(write, short):
    def winner(log, *more):
        return run_json("tune", log, "-c", BASE, *QUICK, "--limit", "none", *more)["varied"]

    other_ending = write("other.swf", log_of(JOBS[:600] + JOBS[3000:3600]))
    assert winner(short, "--threads", 1) == winner(other_ending, "--threads", 5)
    assert winner(short) != winner(short, "--seed", 2)


def jams(first, count, sizes):
    """On one CPU: a job that blocks it, and behind that two of these (limit, run time)."""
    rows = [(100000 * (first + jam) + turn, *job) for jam in range(count)
            for turn, job in enumerate([(50, 50), *sizes])]
    return [f"{at} {at} -1 {time} 1 -1 -1 1 {limit} -1 1 1 1 -1 -1 -1 -1 -1\n"
            for at, limit, time in rows]


def test_says_what_does_not_carry_over(write):
    # Shortest first pays while limits are honest, and backfires once they mislead.
    log = write("turn.swf", "; MaxProcs: 1\n" + "".join(
        jams(1, 10, [(5000, 5000), (100, 100)]) + jams(11, 10, [(5000, 100), (4000, 4000)])))
    base = write("base.yaml", "site_factors: [{name: s, formula: 1e4 - job.time_limit, weight: 0}]")
    command = ("tune", log, "-c", base, "--vary", "s.weight=0..1", "--trials", 5,
               "--limit", "max_wait=base")
    result = run_json(*command)
    assert result["changed"] and not result["carries_over"]
    assert [result[part]["limits"][0]["kept"] for part in ("fitted", "unseen")] == [True, False]
    text = run(*command).stdout
    assert "The gain does not carry over." in text and "The limit does not carry over." in text
    assert "No trial kept the limits." in run(*command, "--limit", "mean_wait=1s").stdout


def test_the_base_stays_if_nothing_beats_it(short, tmp_path):
    saved = tmp_path / "same.yaml"
    text = run("tune", short, "-c", BASE, "--vary", "qos=0..9", "--trials", 3, "-o", saved).stdout
    assert "No trial did better" in text and saved.read_text() == BASE.read_text()


def test_paths_stay_right_in_another_directory(write, short, tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "out").mkdir()
    write("a b/mine.lua", (ROOT / "policies" / "xfactor.lua").read_text())
    write("a b/bonus.csv", (ROOT / "conf" / "university-bonus.csv").read_text())
    bonus = re.search(r"(\w+): university-bonus.csv",
                      (ROOT / "conf" / "university.yaml").read_text())
    write("a b/base.yaml", "site_factors:\n- policy: mine.lua\n"
          f"- {{policy: bonus_table, params: {{{bonus[1]}: bonus.csv}}}}\n")
    result = run_json("tune", short, "-c", "a b/base.yaml", "--vary", "mine.weight=1..1000",
                      "--trials", 4, "-o", "out/new.yaml", cwd=tmp_path)
    assert '"../a b/mine.lua"' in (tmp_path / "out" / "new.yaml").read_text()
    replayed = run_json("replay", short, "-c", tmp_path / "out" / "new.yaml")["runs"][-1]
    assert result["whole"]["winner"].items() <= replayed.items()


def test_failed_trials_are_passed_over(write, short):
    base = write("base.yaml", "site_factors: [{name: f, params: {k: 0},\n"
                 "  formula: 'p.k < 5 and job.wait or error(\"too high\")'}]")
    result = run("tune", short, "-c", base, "--vary", "f.k=0..10", "--trials", 4)
    assert re.search("2 of 4 trials failed.*too high", result.stderr)
    assert "every trial failed" in rejection("tune", short, "-c", base, "--vary", "f.k=6..9",
                                             "--trials", 2)


@pytest.mark.parametrize("name", ["power-law", "university", "xfactor"])
def test_the_offered_command_runs(short, name):
    message = run("tune", short, "-c", ROOT / "conf" / f"{name}.yaml", status=2).stderr
    assert re.search(r"^  fairshare +\d+$", message, re.MULTILINE)
    command = shlex.split(message.split("For example:")[1].replace("\\\n", ""))
    assert "--vary" in command and "WINNER" in run(*command[1:], "--trials", 2).stdout


def test_a_weight_is_offered_only_beside_another(short, write):
    def offered(config):
        return re.findall(r"--vary ([\w.]+)=", run("tune", short, "-c", config, status=2).stderr)

    assert "power_law.threshold" in offered(BASE) and "power_law.weight" not in offered(BASE)
    two = write("two.yaml", "version: 1\npriority: {weights: {age: 10}}\n"
                            "site_factors: [{policy: xfactor}]\n")
    assert {"xfactor.weight", "age"} <= set(offered(two))


@pytest.mark.parametrize("options, message", [
    ("--vary power_law.treshold=1h..2h", "did you mean 'power_law.threshold'?"),
    ("--vary min_time=1h..2h", "did you mean 'power_law.min_time'?"),
    ("--vary age", "NAME=LOW..HIGH"),
    ("--vary power_law.b=0...5", "NAME=LOW..HIGH"),
    ("--vary age=5..1", "the lower first"),
    ("--vary age=0..1.5", "'1.5'"),
    ("--vary power_law.min_time=1..60", "'1'"),
    ("--vary power_law.threshold=1h..unlimited", "finite ends"),
    ("--vary age=0..1 --vary age=0..2", "two ranges"),
    ("--goal speed", "unknown measure 'speed'"),
    ("--limit max_wait=now", "max_wait=first_come"),
    ("--limit max_wait=base+10", "not a limit"),
    ("--fit 0.5", "such as 50%"),
    ("--trials 0", "--trials"),
    ("--format csv", "use table or json"),
    ("-o ./base.yaml", "would overwrite"),
])
def test_bad_usage(write, short, tmp_path, options, message):
    base = write("base.yaml", BASE.read_text())
    result = run("tune", short, "-c", base, *options.split(), status=2, cwd=tmp_path)
    assert message in result.stderr


def test_bad_input(write, short, tmp_path):
    assert "longer log" in rejection("tune", write("few.swf", log_of(JOBS[:30])),
                                     "-c", BASE, *QUICK)
    assert "directory" in rejection("tune", short, "-c", BASE, *QUICK, "-o", tmp_path / "no/x.yaml")
