"""The plugin, built from each package by a compiler that has no library but glibc 2.28."""

from installed import call, needed
from plugin_lab import assert_plugin_scores, slurm_tree
from portable import BARE_COMPILER


def test_it_builds_and_runs_in_slurmctld(prefix, tmp_path):
    call(prefix / "bin" / "moonrank-build-plugin", slurm_tree(), tmp_path, CC=str(BARE_COMPILER))
    plugin = tmp_path / "site_factor_moonrank.so"
    assert needed(plugin) <= {"c", "m", "pthread"}
    # Names must come from the system's glibc, which asks LDAP or SSSD as the site has set it up.
    assert " getpwuid_r@GLIBC" in call("nm", "-D", "--undefined-only", plugin)
    assert_plugin_scores(plugin)
