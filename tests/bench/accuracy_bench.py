"""How close the forecasts come to the real starts, in every moment of each recording."""

import os
import sys
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from recorded_forecasts import accuracy, recordings, waiting_jobs  # noqa: E402


def main():
    if "MOONRANK_TEST_RECORDINGS" not in os.environ:
        print("Forecasts: skipped, since MOONRANK_TEST_RECORDINGS is not set")
        return
    results = {path.name: accuracy(waiting_jobs(path)) for path in recordings()}
    print(f"{'':12}{'forecasts':>10}{'by Slurm too':>14}{'error over its':>16}{'in range':>10}")
    for name, result in results.items():
        print(f"{name:12}{result.forecasts:10}{result.estimates:14}{result.error:16.2f}"
              f"{result.coverage:10.0%}")
    print(f"{'the mean':36}{mean(result.error for result in results.values()):16.2f}"
          f"{mean(result.coverage for result in results.values()):10.0%}")


if __name__ == "__main__":
    main()
