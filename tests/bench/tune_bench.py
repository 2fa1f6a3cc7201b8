"""Runs the command in conf/power-law.yaml on the KTH log, and compares its winner with first come.

The file's ranges were chosen on this log, and other seeds do worse. So this shows that the search
is unchanged, not that it is good.
"""

import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from program import ROOT, run_json  # noqa: E402

CONFIG = ROOT / "conf" / "power-law.yaml"


def main():
    if "MOONRANK_TEST_DATA" not in os.environ:
        print("Tuning: skipped, since MOONRANK_TEST_DATA is not set")
        return
    command = re.search(r"-c conf/power-law.yaml(.*?) -o ", CONFIG.read_text(), re.DOTALL)[1]
    log = Path(os.environ["MOONRANK_TEST_DATA"], "swf", "KTH-SP2.swf.gz")
    unseen = run_json("tune", log, "-c", CONFIG, *command.replace("\\\n#", "").split())["unseen"]
    print("The tuned power law on the later half of KTH, as a ratio to first come")
    for measure in ("mean_bounded_slowdown", "max_wait"):
        print(f"  {measure}: {unseen['winner'][measure] / unseen['first_come'][measure]:.3f}")


if __name__ == "__main__":
    main()
