"""`moonrank slurm import`, against what real controllers made of the same files."""

import re

import pytest
import yaml

from lab import Lab
from program import SITES, rejection, run

WEIGHTS = {"age": "Age", "assoc": "Assoc", "fairshare": "FairShare", "job_size": "JobSize",
           "partition": "Partition", "qos": "QOS"}
PERIODS = {"calc_period": "CalcPeriod", "max_age": "MaxAge", "decay_half_life": "DecayHalfLife"}
MULTIFACTOR = "PriorityType=priority/multifactor\n"


@pytest.fixture
def imported(write):
    """Returns the configuration, which `check` must accept, and the notes."""
    def read(conf):
        path = write("slurm.conf", conf) if isinstance(conf, str) else conf
        result = run("slurm", "import", path)
        run("check", "-c", write("site.yaml", result.stdout))
        notes = [line.removeprefix("moonrank: ") for line in result.stderr.splitlines()]
        assert notes == re.findall("^# - (.*)", result.stdout, re.M)
        return yaml.safe_load(result.stdout), "\n".join(notes)

    return read


def seconds(text):
    """Of a duration as moonrank or scontrol prints it."""
    if text.lower() == "unlimited":
        return None
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):(\d+)", text):
        text = "{}d{}h{}m{}s".format(*clock.groups("0"))
    units = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
    return sum(int(count) * units[unit] for count, unit in re.findall(r"(\d+)(\w)", text))


def amounts(text):
    found = re.findall(r"([^,=]+)=([\d.]+)([MGT]?)", text)
    return {name: float(count) * {"G": 2**10, "T": 2**20}.get(unit, 1)
            for name, count, unit in found}


def assert_same_settings(config, shown):
    slurm = dict(re.findall(r"^(\w+) *= *(.*)", shown.replace("(null)", ""), re.M))
    ours = config["priority"]
    assert ours["weights"] == {k: int(slurm["PriorityWeight" + v]) for k, v in WEIGHTS.items()}
    for key, name in PERIODS.items():
        assert seconds(ours[key]) == seconds(slurm["Priority" + name])
    assert ours["favor_small"] == (slurm["PriorityFavorSmall"] == "Yes")
    assert ours["dampening"] == int(slurm["FairShareDampeningFactor"])
    assert ours.get("tres_weights", "") == slurm["PriorityWeightTRES"]
    assert config["cluster"]["nodes"] == int(slurm["MaxNodeCount"])

    flags = set(slurm["PriorityFlags"].split(","))
    assert ours["fairshare"] == ("depth_oblivious" if "DEPTH_OBLIVIOUS" in flags
                                 else "classic" if "NO_FAIR_TREE" in flags else "fair_tree")
    flags -= {"", "DEPTH_OBLIVIOUS", "NO_FAIR_TREE", "CALCULATE_RUNNING", "INCR_ONLY"}
    # scontrol prints NO_NORMAL_ALL for any one of its parts.
    assert {re.sub("NO_NORMAL.*", "NO_NORMAL_ALL", flag) for flag in ours.get("flags", [])} == flags


def assert_same_machines(config, partitions, nodes):
    assert config["cluster"]["cpus"] == sum(map(int, re.findall(r"CPUEfctv=(\d+)", nodes)))
    shown = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in partitions.splitlines()]
    assert [(p["name"], p["job_factor"], p["tier"], seconds(p["max_time"]),
             amounts(p.get("tres", "")), p.get("billing_weights")) for p in config["partitions"]] \
        == [(p["PartitionName"], int(p["PriorityJobFactor"]), int(p["PriorityTier"]),
             seconds(p["MaxTime"]), amounts(p["TRES"]), p.get("TRESBillingWeights")) for p in shown]


@pytest.mark.parametrize("conf", sorted(SITES.glob("*/slurm.conf")), ids=lambda p: p.parent.name)
def test_a_site_gives_what_its_controller_printed(imported, conf):
    config, _ = imported(conf)
    settings, *machines = [(conf.parent / f"{name}.txt").read_text()
                           for name in ("config", "partitions", "nodes")]
    assert_same_settings(config, settings)
    assert_same_machines(config, *machines)


ODDITIES = """
PriorityWeightAge=5
priorityweightage = 010
PriorityWeightQOS=2k
PriorityWeightTRES=CPU=-1000,Mem=.03
PriorityFlags=ACCRUE_ALWAYS
PriorityFlags=small_relative_to_time,MAX_TRES
PriorityMaxAge=90:30
PriorityCalcPeriod=2
GresTypes=gpu,bw
Licenses=matlab:20,free
AccountingStorageTRES=gres/bw,gres/gpu,gres/gpu:a100,license/free,license/matlab
NodeName=bare Port=7000 NodeAddr=head CPUs=12 CoresPerSocket=2 Gres=bw
NodeName=DEFAULT Sockets=2 CoresPerSocket=3 RealMemory=1000 Feature=old
NodeName=a1 Port=7001 NodeAddr=head CPUs=7 ThreadsPerCore=2 Gres=gpu:a100:2,bw:2K
NodeName=a2 Port=7002 NodeAddr=head Procs=6 ThreadsPerCore=2 Feature=ib,new Gres=gpu:1
NodeName=a3 Port=7003 NodeAddr=head Boards=2 SocketsPerBoard=2 ThreadsPerCore=2
NodeName=a4 Port=7004 NodeAddr=head ThreadsPerCore=2 CoreSpecCount=1 MemSpecLimit=10
NodeName=a5 Port=7005 NodeAddr=head CpuSpecList=0-1
NodeName=r[1-2]n[09-10] Port=[7010-7013] NodeAddr=head,head,head,head Boards=2
NodeSet=fast Feature=new Nodes=a1
PartitionName=all Nodes=ALL PriorityTier=3 TRESBillingWeights="CPU=1,Mem=2G,GRES/gpu=40"
PartitionName=DEFAULT Priority=9 MaxTime=1:30
PartitionName=sets Nodes=fast,a1,a4 Priority=4 PriorityJobFactor=2 MaxTime=120
PartitionName=DEFAULT Nodes=r[1-2]n[10] PriorityJobFactor=6
PartitionName=inherits
PartitionName=empty Nodes="" Priority=0
"""


def test_odd_lines_give_what_a_real_controller_makes_of_them(imported):
    with Lab(conf=ODDITIES) as lab:
        config, notes = imported(lab.directory / "etc" / "slurm.conf")
        settings, *machines = [lab.run("scontrol", "-o", "show", what).stdout
                               for what in ("config", "partition", "node")]
    assert_same_settings(config, settings)
    assert_same_machines(config, *machines)
    assert "'sets': left out PriorityJobFactor" in notes


# Weights in the order above, the number of partitions, and the first one's factor, tier and time.
OUTSIDE = {
    "diku": ([1000, 0, 1000, 1000, 1000, 0], None, 8, (1, 1, "10d16h")),
    "epcc-cirrus": ([500, 0, 300, 0, 0, 10000], None, 11, (1, 1, "unlimited")),
    "hpcnow": ([500, 0, 10000, 500, 1000, 0], None, 4, (25, 25, "7d")),
    "nstda-tara": ([1000, 0, 10000, 1000, 1000, 1000], None, 5, (1, 1, "2h")),
    "pal": ([1000, 0, 100000, 1000, 1000, 0], "GRES/gpu=-1000", 5, (200, 1, "unlimited")),
    "saltstack-example": ([1000, 0, 8000, 1000, 0, 0], "CPU=1000,Mem=1000", 3, (1, 1, "30m")),
    "ub-hpc": ([70000, 0, 140000, 200000, 1000000, 50000], "CPU=0,Mem=.03,GRES/gpu=30000", 4,
               (100, 100, "3d")),
    "ucr-hpcc": ([10000, 0, 20000000, 0, 100000000, 0], None, 13, (1, 1, "unlimited")),
}


@pytest.mark.parametrize("site", OUTSIDE)
def test_other_sites(imported, test_data, site):
    config, notes = imported(test_data / "slurm-conf" / site / "slurm.conf")
    priority, partitions = config["priority"], config["partitions"]
    first = tuple(partitions[0][key] for key in ("job_factor", "tier", "max_time"))
    assert ([priority["weights"][key] for key in WEIGHTS], priority.get("tres_weights"),
            len(partitions), first) == OUTSIDE[site]
    assert "no NodeName defines" not in notes


@pytest.mark.parametrize("line, note", [
    ("AccountingStorageType=accounting_storage/slurmdbd", "left out accounts and QOS"),
    ("PreemptType=preempt/qos", "left out PreemptType=preempt/qos"),
    ("PriorityUsageResetPeriod=HOURLY", "left out PriorityUsageResetPeriod=HOURLY"),
    ("PrioritySiteFactorPlugin=site_factor/xfactor", "under site_factors"),
    ("PriorityWeightAeg=5", "left out PriorityWeightAeg, which is unknown"),
    ("PriorityFlags=INCR_ONLY", "PriorityFlags has INCR_ONLY"),
    ("PriorityWeightTRES=GRES/gpu=5", "AccountingStorageTRES lacks it"),
    ("Include /etc/slurm/gone.conf", "includes '/etc/slurm/gone.conf'"),
    ("PartitionName=p PriorityTeir=2", "left out PriorityTeir"),
    ("PartitionName=p Nodes=n[1-3]\nNodeName=n1", "2 nodes that no NodeName defines, from 'n2' on"),
])
def test_what_is_left_out_is_named(imported, line, note):
    assert note in imported(MULTIFACTOR + line)[1]


def test_settings_that_are_off_are_not_named(imported):
    _, notes = imported(MULTIFACTOR + "PreemptType=preempt/none\nPriorityUsageResetPeriod=NONE")
    assert "left out" not in notes


def test_weights_do_not_count_with_the_basic_plugin(imported):
    config, notes = imported("PriorityType=priority/basic\nPriorityWeightAge=5")
    assert config["priority"]["weights"]["age"] == 0
    assert "left out all weights" in notes


def test_names_stay_text(imported):
    names = ["007", "no", "null", "*a", "it's", "a: b", "{x}", "größe"]
    config, _ = imported("".join(f'PartitionName="{name}"\n' for name in names))
    assert [partition["name"] for partition in config["partitions"]] == names


@pytest.mark.parametrize("text, message", [
    ("", "expected a slurm.conf"),
    ("\nPriorityWeightAge=-1", ":2: PriorityWeightAge: '-1' is not a whole number"),
    ("PriorityWeightAge=1,000", "'1,000' is not a whole number"),
    ("PriorityMaxAge=soon", ":1: PriorityMaxAge: 'soon'"),
    ("PriorityCalcPeriod=0", "calc_period"),
    ("PartitionName=p PriorityTier=70000", "from 0 to 65535"),
    ("PartitionName=p TRESBillingWeights=CPUs=1", ":1: TRESBillingWeights: unknown resource"),
    ("PartitionName=p\nPartitionName=p", ":2: PartitionName is 'p'"),
    ("PartitionName=p Nodes=n[3-1]", ":1: Nodes: 'n[3-1]' is not a host list"),
    ("NodeName=n[1-3]\nNodeName=n3", ":2: node 'n3' is defined twice"),
    ("NodeName=n[1-9999999999]", "more hosts than the limit"),
])
def test_rejections(write, text, message):
    assert message in rejection("slurm", "import", write("slurm.conf", text))


@pytest.mark.parametrize("line", [
    "Include queues/all.conf", "include /opt/site/queues/all.conf", "INCLUDE {}/queues/all.conf",
    "ClusterName=QUEUES\nInclude %c/all.conf # The nodes.", "Include \\\n  queues/all.conf"])
def test_an_included_file_is_found(imported, write, tmp_path, line):
    (tmp_path / "queues").mkdir()
    write("queues/all.conf", "Include nodes.conf\nPartitionName=p Nodes=ALL\n")
    write("queues/nodes.conf", "NodeName=n[1-3] CPUs=4\n")
    write("nodes.conf", "NodeName=other\n")
    config, notes = imported(MULTIFACTOR + line.format(tmp_path))
    assert config["cluster"] == {"nodes": 3, "cpus": 12} and "includes" not in notes


def test_an_absolute_path_that_exists_is_read_before_a_copy(imported, write, tmp_path):
    (tmp_path / "etc").mkdir()
    original = write("etc/nodes.conf", "NodeName=n[1-3]\n")
    (tmp_path / "copy").mkdir()
    write("copy/nodes.conf", "NodeName=n1\n")
    config, notes = imported(write("copy/slurm.conf", f"Include {original}\n"))
    assert config["cluster"]["nodes"] == 3 and "copy/nodes.conf is not read" in notes


def test_the_clusters_name_must_come_before_its_use(write):
    path = write("slurm.conf", "Include %c.conf\nClusterName=lab\n")
    assert ":1: an Include with %c needs ClusterName" in rejection("slurm", "import", path)


def test_a_no_break_space_separates_keys(imported):
    config, _ = imported("NodeName=n[1-3]\xa0CPUs=4\n")
    assert config["cluster"] == {"nodes": 3, "cpus": 12}


def test_keys_in_quotes_do_not_become_nodes(write):
    path = write("slurm.conf", 'NodeName="n1 CPUs=4"\n')
    assert "quotes around one value only" in rejection("slurm", "import", path)
