"""docs/slurm.md from end to end, on one queue: nothing is counted twice or lost."""

import json
import signal

from plugin_lab import PluginLab
from test_slurm_plugin import JOB_SUBMIT
from test_slurm_write_back import configure, writing
from waiting import wait_for

PLUGIN_LINE = "PrioritySiteFactorPlugin=site_factor/moonrank\n"


def use_plugin(lab, wanted):
    conf = lab.directory / "etc" / "slurm.conf"
    conf.write_text(conf.read_text().replace(PLUGIN_LINE, "") + PLUGIN_LINE * wanted)


def check_read_only_commands(lab, manuals, more=""):
    """Runs rank, diff and verify with a policy of their own, which awards 5 points."""
    config = lab.scratch / "trial.yaml"
    config.write_text(f"{more}\nsite_factors: [{{name: trial, formula: '5'}}]\n")
    sites = lab.sites()
    ranked = json.loads(lab.moonrank("rank", "--slurm", "-c", config, "--format", "json").stdout)
    assert {job["id"]: job["site_factors"]["manual"] for job in ranked["jobs"]} == manuals
    moved = json.loads(lab.moonrank("diff", config, "--slurm", "--format", "json").stdout)
    assert {job["id"]: job["new_priority"] - job["old_priority"] for job in moved["jobs"]} == {
        job: manual + 5 - sites[job] for job, manual in manuals.items()}
    lab.moonrank("slurm", "verify")


def doctor(lab, use, *arguments, user=None):
    """Returns the checks that rule that use out, and what each check says."""
    result = lab.moonrank("slurm", "doctor", "--for", use, "--format", "json", *arguments,
                          user=user, status=None)
    checks = json.loads(result.stdout)["checks"]
    failed = [check["check"] for check in checks
              if check["status"] == "failed" and use in check["for"]]
    assert result.returncode == bool(failed)
    return failed, {check["check"]: check["text"] for check in checks}


def test_all_three_steps_and_back():
    with PluginLab(conf="PriorityFlags=ACCRUE_ALWAYS") as lab:
        lab.write("job_submit.lua", JOB_SUBMIT)
        lab.add_to_conf("JobSubmitPlugins=lua")
        use_plugin(lab, False)
        lab.recalculate()
        plain, urgent, array = lab.submit(), lab.submit("--comment=urgent"), lab.submit("-a1-5")
        lab.update(f"{array}_2", "SiteFactor=-3")
        manuals = {plain: 0, urgent: 700, array: 0, str(int(array) + 1): -3}

        def wait_for_points(points):
            lab.wait_for_sites({job: manual + points for job, manual in manuals.items()})

        wait_for_points(0)
        check_read_only_commands(lab, manuals)
        configure(lab, "100")
        lab.write("moonrank.yaml", "site_factors: [{name: test, formula: '200'}]")
        with writing(lab) as writer:
            wait_for_points(100)
            failed, said = doctor(lab, "write-back")
            assert not failed and "serve --write-back" in said["other_writer"]
            assert doctor(lab, "plugin")[0] == ["plugin_setting", "plugin_state"]
            check_read_only_commands(lab, manuals)
            use_plugin(lab, True)
            lab.recalculate()
            assert "only one writer" in wait_for(lambda: writer.get("status")["warning"])
            writer.end(signal.SIGKILL)
        lab.update(plain, "SiteFactor=9")
        manuals[plain] = 9
        lab.recalculate()
        wait_for_points(200)
        failed, said = doctor(lab, "plugin")
        assert not failed and "was built for" in said["plugin_file"]
        assert "is running" in said["plugin_state"] and "policies load" in said["plugin_policies"]
        assert doctor(lab, "write-back")[0] == ["other_writer"]
        elsewhere = f"slurm: {{state_dir: {lab.scratch / 'unused'}}}"
        check_read_only_commands(lab, manuals, elsewhere)

        state_file = lab.state / "moonrank.state"
        hidden = state_file.rename(lab.scratch / "hidden")
        check_read_only_commands(lab, dict.fromkeys(manuals, 0))
        hidden.rename(state_file)

        use_plugin(lab, False)
        lab.crash()
        config = configure(lab, "300", elsewhere)
        with writing(lab):
            wait_for_points(300)
        use_plugin(lab, True)
        lab.recalculate()
        wait_for_points(200)
        use_plugin(lab, False)
        lab.recalculate()
        lab.moonrank("slurm", "clear", "-c", config)
        wait_for_points(0)
        assert not state_file.exists()
