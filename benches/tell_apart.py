"""How well can a classifier tell real objects from osiray's? An AUC of 0.5 is "not at all", and 1 is "always".

Each folder of CORPUS is a data set: `sensor.json`, scans `NAME.pcd` with `NAME.boxes.csv`, and `set.json`, which gives
the `scene` of each of its `frames`. Options after `--` go to `osiray resimulate`.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

Array = NDArray[Any]
LEAST_SIMULATED_POINTS = 10
LEAST_OBJECTS = 10
GROUPS = ("geometry", "intensity")


@dataclass
class Frame:
    data_set: str
    # Views of one scene show the same objects, so they stay in one fold.
    scene: str
    scan: Path
    step_rad: float


@dataclass
class Box:
    centre_m: Array
    size_m: Array
    yaw_rad: float

    def local(self, points_m: Array) -> Array:
        return turned(points_m - self.centre_m, self.yaw_rad)

    def holds(self, points_m: Array) -> Array:
        """As in `osiray compare`: with 0.1 m to spare, and without the lowest 0.2 m."""
        at_m, half_m = self.local(points_m), self.size_m / 2
        return np.asarray((np.abs(at_m) <= half_m + 0.1).all(1) & (at_m[:, 2] >= 0.2 - half_m[2]))


def turned(vectors: Array, yaw_rad: float) -> Array:
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    return np.asarray(vectors @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))


def ranges_m(points_m: Array) -> Array:
    return np.asarray(np.linalg.norm(points_m, axis=1))


def directions(points_m: Array) -> Array:
    return np.asarray(points_m / np.maximum(ranges_m(points_m), 1e-9)[:, None])


def read_pcd(path: Path) -> tuple[Array, Array]:
    """The positions and intensities of a binary file."""
    header, _, data = path.read_bytes().partition(b"DATA binary\n")
    keys = {line.split()[0]: line.split()[1:] for line in header.decode().splitlines() if line.strip()}
    fields = zip(keys["FIELDS"], keys["TYPE"], keys["SIZE"], strict=True)
    points = np.frombuffer(data, [(name, f"<{kind.lower()}{size}") for name, kind, size in fields])
    return np.stack([points[axis] for axis in "xyz"], 1).astype(float), points["intensity"].astype(float)


def read_boxes(path: Path, kind: str) -> Iterator[Box]:
    for row in csv.DictReader(path.read_text().splitlines()):
        if row["class"] == kind:
            numbers = np.array([float(row[key]) for key in ("x", "y", "z", "length", "width", "height")])
            yield Box(numbers[:3], numbers[3:], float(row["yaw"]))


def percentiles(values: Array, shares: Sequence[int] = (10, 50, 90)) -> list[float]:
    return [float(value) for value in np.percentile(values if len(values) else [0], shares)]


def texture(points_m: Array, box: Box, step_rad: float) -> list[float]:
    """Holes, jumps and bends along the rings, and the spacing and thickness of patches."""
    ranges, rays = ranges_m(points_m), turned(directions(points_m), np.arctan2(box.centre_m[1], box.centre_m[0]))
    angles = np.stack([np.arctan2(rays[:, 1], rays[:, 0]), 2 * np.arcsin(rays[:, 2])], 1) / step_rad
    (left_gap, left), (right_gap, right) = (cKDTree(angles).query(angles + [side, 0]) for side in (-1, 1))
    has_both = (left_gap < 0.6) & (right_gap < 0.6)
    bends_m = np.abs(ranges[left] + ranges[right] - 2 * ranges)[has_both]
    gaps_m, near = cKDTree(points_m).query(points_m, 8)
    patches_m = points_m[near] - points_m[near].mean(1, keepdims=True)
    thickness_m = np.sqrt(np.abs(np.linalg.eigvalsh(patches_m.transpose(0, 2, 1) @ patches_m / 8)[:, 0]))
    return [
        1 - has_both.mean(),
        *percentiles(bends_m, (25, 50, 75, 90)),
        (bends_m > 0.2).sum() / max(len(bends_m), 1),
        *percentiles(gaps_m[:, 2] / ranges / step_rad),
        *percentiles(thickness_m),
    ]


def shape(points_m: Array, box: Box) -> list[float]:
    """How high the points are in their own cloud, and how far behind its near sides."""
    at_m = box.local(points_m)
    low_m, high_m = np.percentile(at_m, [1, 99], axis=0)
    heights = ((at_m - low_m) / np.maximum(high_m - low_m, 0.01))[:, 2]
    near_side = np.sign(box.local(np.zeros((1, 3)))[0])
    depths_m = ((np.where(near_side > 0, high_m, low_m) - at_m) * near_side)[:, :2].min(1)
    thirds = (heights < 0.33, np.abs(heights - 0.5) < 0.17, heights > 0.67)
    by_third = [depth_m for third in thirds for depth_m in percentiles(depths_m[third], (50, 90))]
    return [*percentiles(heights, (10, 25, 50, 75, 90)), *percentiles(depths_m, (25, 50, 75, 90, 98)), *by_third]


def features(points_m: Array, intensities: Array, box: Box, step_rad: float) -> dict[str, list[float]]:
    # Real intensities are whole numbers, and osiray's stop at 100.
    steps, nearest = np.round(np.minimum(intensities, 100)), cKDTree(points_m).query(points_m, 8)[1][:, 1]
    grain = np.abs(steps - steps[nearest]).mean()
    return {
        "geometry": texture(points_m, box, step_rad) + shape(points_m, box),
        "intensity": [*percentiles(steps, (10, 25, 50, 75, 90, 98)), steps.mean(), steps.std(), grain],
    }


def frames(corpus: Path) -> Iterator[Frame]:
    for path in sorted(corpus.glob("*/set.json")):
        facts, name = json.loads(path.read_text()), path.parent.name
        if "preset" in facts and facts["labelled"] != "coarse":
            columns = json.loads(path.with_name("sensor.json").read_text())["scan"]["azimuth"]["count"]
            for frame, about in facts["frames"].items():
                scene = name.removesuffix("-up").removesuffix("-down") + about["scene"]
                yield Frame(name, scene, path.with_name(f"{frame}.pcd"), 2 * np.pi / columns)


def views(
    program: str, frame: Frame, kind: str, least_points: int, options: list[str]
) -> list[tuple[Frame, dict[str, list[float]]]]:
    """The features of each well-seen object: the real ones, and then the simulated."""
    real_m, real_intensities = read_pcd(frame.scan)
    boxes = read_boxes(frame.scan.with_suffix(".boxes.csv"), kind)
    seen_boxes = [box for box in boxes if box.holds(real_m).sum() >= least_points]
    if not seen_boxes:
        return []
    with tempfile.TemporaryDirectory() as folder:
        sensor = frame.scan.with_name("sensor.json")
        command = [program, "resimulate", str(frame.scan), "--sensor", str(sensor), "-o", folder, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        simulated_m, intensities = read_pcd(Path(folder) / "simulated.pcd")
    found, real_rays = [], cKDTree(directions(real_m), balanced_tree=False)
    for box in seen_boxes:
        held, seen = box.holds(real_m), box.holds(simulated_m)
        # A simulated point is left out if something real, which the scene lacks, would have hidden it.
        gap_rad, nearest = real_rays.query(directions(simulated_m[seen]))
        is_nearer = ranges_m(real_m[nearest]) < ranges_m(simulated_m[seen]) - 0.3
        seen[seen] = ~((gap_rad < np.radians(0.5)) & is_nearer & ~held[nearest])
        if seen.sum() >= LEAST_SIMULATED_POINTS:
            found.append((frame, features(real_m[held], real_intensities[held], box, frame.step_rad)))
            found.append((frame, features(simulated_m[seen], intensities[seen], box, frame.step_rad)))
    return found


def judge(rows: list[tuple[Frame, dict[str, list[float]]]]) -> dict[str, dict[str, float]]:
    """The number of objects and the out-of-fold AUCs of a random forest, in all and for each set."""
    is_simulated, sets = np.arange(len(rows)) % 2, np.array([frame.data_set for frame, _ in rows])
    scenes = [frame.scene for frame, _ in rows]
    parts = {"all": np.full(len(rows), True)} | {str(name): sets == name for name in np.unique(sets)}
    result: dict[str, dict[str, float]] = {"objects": {name: int(part.sum()) // 2 for name, part in parts.items()}}
    for group in GROUPS:
        table = np.c_[[found[group] for _, found in rows], np.unique(sets, return_inverse=True)[1]]
        scores = np.zeros(len(rows))
        for train, test in GroupKFold(min(5, len(set(scenes)))).split(table, groups=scenes):
            forest = RandomForestClassifier(100, min_samples_leaf=2, random_state=0)
            scores[test] = forest.fit(table[train], is_simulated[train]).predict_proba(table[test])[:, 1]
        result[group] = {
            name: round(roc_auc_score(is_simulated[part], scores[part]), 3) for name, part in parts.items()
        }
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--class", dest="kind", default="Car")
    parser.add_argument("--least-points", type=int, default=50, help="of a real object")
    given = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(
            lambda frame: views(given.program, frame, given.kind, given.least_points, given.options),
            frames(given.corpus),
        )
        rows = [row for of_frame in found for row in of_frame]
    if len(rows) < 2 * LEAST_OBJECTS:
        sys.exit(f"{given.corpus} has only {len(rows) // 2} objects of the class {given.kind}")
    print(json.dumps(judge(rows), indent=1))


if __name__ == "__main__":
    main()
