"""The poster's 9 N-Questions cells, and the wait for a question: python benchmarks/n_questions.py COCO_FOLDER"""

import argparse

import numpy as np
from poster_table import print_beside_poster, verdict

import ellipselex_simulate as lab
from ellipselex_simulate.simulation.poster import COUNTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()

    conditions = lab.poster_conditions(["n-questions"])
    results = lab.simulate(
        options.data, conditions, score_at=COUNTS, seeds=range(options.seeds), outlines=False, progress=True
    )
    lowest = min(print_beside_poster(results))
    print(f"Lowest difference {lowest:+.3f} (target: -0.03 or more): {verdict(lowest >= -0.03)}")

    waits = np.array([row.microseconds for row in results.rows]) / 1000
    median, p95, longest = np.percentile(waits[:, 1:], (50, 95, 100))
    print(f"Next question: median {median:.1f} ms, p95 {p95:.1f} ms, longest {longest:.0f} ms", end=" ")
    print(f"(target: within 100 ms): {verdict(longest <= 100)}")
    on_new_images = [rows[0].microseconds[0] / 1000 for rows in results.jobs.values() if rows]
    print(f"First question on a new image: median {np.median(on_new_images):.0f} ms")


if __name__ == "__main__":
    main()
