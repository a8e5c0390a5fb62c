"""Our clouds under other people's readers, theirs under ours, and our metrics against NumPy."""

import json
import os
import subprocess

import laspy
import numpy as np
import pytest
from conftest import TRACES, osiray
from plyfile import PlyData
from pypcd4 import Encoding, PointCloud

CLOUDS = TRACES.parent / "clouds"
TRACE = TRACES / "sl-1-0__20240617T163554Z_sv_370_244_20_one_object.osi"
SMALL = ["--set", "scan.azimuth.count=360", "--set", "scan.elevation.count=16"]


def compare(*arguments):
    command = [os.environ["OSIRAY_PROGRAM"], "compare", "--json", *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def xyz(fields):
    return np.column_stack([np.asarray(fields[axis], dtype=float) for axis in "xyz"])


def read(path):
    if path.suffix == ".pcd":
        return PointCloud.from_path(path).pc_data
    if path.suffix == ".ply":
        return PlyData.read(path)["vertex"].data
    if path.suffix == ".csv":
        has_header = path.read_text().startswith("x")
        return dict(
            zip(
                "xyz",
                np.loadtxt(path, delimiter="," if has_header else None, skiprows=int(has_header)).T[:3],
                strict=True,
            )
        )
    return laspy.read(path)


def save(path, points):
    np.savetxt(path, points, fmt="%.17g", delimiter=",", header="x,y,z", comments="")
    return path


def test_other_readers_find_the_same_points_in_every_format_we_write(tmp_path):
    for ending in ["pcd", "ply", "las", "laz", "bin"]:
        osiray("run", TRACE, *SMALL, "--set", "lidar.returns=dual", "-o", tmp_path / f"out.{ending}")
    pcd = read(tmp_path / "out.pcd")
    is_on_object = pcd["object_id"] != 2**64 - 1
    assert len(pcd) > 10_000
    assert pcd["frame"].max() == 19
    assert is_on_object.any()

    ply = read(tmp_path / "out.ply")
    for name in set(pcd.dtype.names) - {"object_id"}:
        np.testing.assert_array_equal(ply[name], pcd[name], err_msg=name)
    np.testing.assert_array_equal(ply["object_id"], np.where(is_on_object, pcd["object_id"], -1.0))

    for las in [read(tmp_path / "out.las"), read(tmp_path / "out.laz")]:
        np.testing.assert_allclose(xyz(las), xyz(pcd), rtol=0, atol=0.51e-4)
        np.testing.assert_allclose(las.intensity / 655.35, pcd["intensity"], atol=1e-3)
        np.testing.assert_array_equal(las.return_number, pcd["echo"] + 1)
        np.testing.assert_allclose(np.ptp(las.gps_time - pcd["time"]), 1.9, atol=1e-6)
        np.testing.assert_allclose([las.header.mins, las.header.maxs], [xyz(las).min(0), xyz(las).max(0)], atol=2e-4)
        for name in pcd.dtype.names[4:]:
            np.testing.assert_array_equal(las[name], pcd[name], err_msg=name)

    kitti = np.fromfile(tmp_path / "out.bin", "<f4").reshape(-1, 4)
    np.testing.assert_allclose(kitti, np.column_stack([xyz(pcd), pcd["intensity"] / 100]), rtol=1e-6)


def assert_we_read(path, points, folder):
    returns = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    found = compare(path, save(folder / "theirs.csv", returns))["point_cloud"]
    assert found["real_points"] == len(returns) > 0, path
    assert found["chamfer_m"] < 1e-6, path


def test_we_read_other_peoples_clouds_as_their_readers_do(tmp_path):
    paths = [path for path in CLOUDS.iterdir() if path.suffix != ".txt"]
    assert len(paths) >= 13
    for path in paths:
        assert_we_read(path, xyz(read(path)), tmp_path)


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_we_read_what_pypcd4_writes(tmp_path, encoding):
    points = np.random.default_rng(1).integers(-200, 200, (3000, 4)).astype(np.float32) / 4
    points[::10, :3] = np.nan
    PointCloud.from_xyzi_points(points).save(tmp_path / "a.pcd", encoding)
    assert_we_read(tmp_path / "a.pcd", points[:, :3], tmp_path)


# The grids below follow docs/validation.md. NaN is a cell that was not observed.
CELL_M, CELL_DEG, REACH_M, GROUND_M = 0.5, 2.0, 20.0, -1.7
SIDE = round(2 * REACH_M / CELL_M)


def range_image(points):
    image = np.full((91, 180), np.nan)
    azimuth, elevation = np.arctan2(points[:, 1], points[:, 0]), np.arctan2(points[:, 2], np.hypot(*points[:, :2].T))
    row, column = (np.rint(np.degrees(angle) / CELL_DEG).astype(int) for angle in (elevation, azimuth))
    np.fmin.at(image, (row + 45, column % 180), np.linalg.norm(points, axis=1))
    return image


def evidence(points, x, yaw):
    """Of the window around a sensor at (x, 0), in steps of log-odds."""
    flat = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * yaw)
    height = points[:, 2] - GROUND_M
    is_ground, is_obstacle = height <= 0.3, (height > 0.3) & (height <= 2.5)

    def sector(offsets):
        return np.rint(np.angle(offsets, deg=True) / CELL_DEG).astype(int) % 180

    obstacle, ground = np.full(180, np.nan), np.zeros(180)
    np.fmin.at(obstacle, sector(flat[is_obstacle]), abs(flat[is_obstacle]))
    np.fmax.at(ground, sector(flat[is_ground]), abs(flat[is_ground]))
    first = np.array([round(x / CELL_M), 0]) - SIDE // 2
    column, row = np.mgrid[:SIDE, :SIDE] + first[:, None, None] + 0.5
    centres = (column + 1j * row) * CELL_M - x
    grid = np.where(abs(centres) < np.where(np.isnan(obstacle), ground, obstacle)[sector(centres)], -1.0, np.nan)
    cells = np.floor(np.column_stack([flat.real + x, flat.imag]) / CELL_M).astype(int) - first
    for chosen, value in [(is_ground, -1), (is_obstacle, 3)]:
        grid[*cells[chosen & ((cells >= 0) & (cells < SIDE)).all(axis=1)].T] = value
    return grid


def assert_level(found, real, simulated, unobserved):
    is_observed = ~np.isnan(real) | ~np.isnan(simulated)
    real, simulated = (np.nan_to_num(side, nan=unobserved) for side in (real, simulated))
    assert (found["cells"], found["observed_cells"]) == (real.size, is_observed.sum())
    assert 0 < is_observed.sum() < real.size
    barons = ((real * simulated).mean() - real.mean() * simulated.mean()) / (real.std() * simulated.std())
    expected = [abs(simulated - real).sum(), barons, np.corrcoef(real[is_observed], simulated[is_observed])[0, 1]]
    np.testing.assert_allclose([found[key] for key in ["overall_error", "barons", "pearson"]], expected, rtol=1e-6)


def random_scan(random):
    """Level ground, with obstacles and things overhead in one quarter."""
    ground = np.column_stack([random.normal(0, 7, (1500, 2)), np.full(1500, GROUND_M)])
    return np.vstack([ground, random.uniform([3, 0, GROUND_M + 0.7], [12, 12, GROUND_M + 3.5], (200, 3))])


def test_the_metrics_of_a_drive_are_numpys(tmp_path):
    random = np.random.default_rng(2)
    poses = [(1.3 * scan + 0.01, 0.1 * scan) for scan in range(8)]
    sides = [[random_scan(random) for _ in poses] for _ in range(2)]
    for name, scans in zip(["real", "simulated"], sides, strict=True):
        for number, scan in enumerate(scans):
            save(tmp_path / f"{name}{number}.csv", scan)
    (tmp_path / "poses.csv").write_text("x,y,z,yaw\n" + "".join(f"{x},0,0,{yaw}\n" for x, yaw in poses))
    settings = ["--cell", CELL_M, "--cell-deg", CELL_DEG, "--reach", REACH_M, "--poses", tmp_path / "poses.csv"]
    found = compare(tmp_path / "real{frame}.csv", tmp_path / "simulated{frame}.csv", *settings)

    images = np.array([[range_image(scan) for scan in scans] for scans in sides])
    assert_level(found["point_cloud"], *images, unobserved=0)
    errors = abs(images[1] - images[0])
    assert found["point_cloud"]["mean_range_error_m"] == pytest.approx(np.nanmean(errors), rel=1e-6)
    assert found["point_cloud"]["median_range_error_m"] == pytest.approx(np.nanmedian(errors), rel=3e-3)
    distances = [np.linalg.norm(real[:, None] - simulated, axis=2) for real, simulated in zip(*sides, strict=True)]
    chamfer = np.mean([[matrix.min(axis=0), matrix.min(axis=1)] for matrix in distances])
    assert found["point_cloud"]["chamfer_m"] == pytest.approx(chamfer, rel=1e-5)

    def probability(steps):
        return 1 / (1 + (3 / 7) ** steps)

    grids = np.array([[evidence(scan, *pose) for scan, pose in zip(scans, poses, strict=True)] for scans in sides])
    assert_level(found["scan_grid"], *probability(grids), unobserved=0.5)

    shifts = [round(x / CELL_M) for x, _ in poses]
    world = np.full((2, SIDE + shifts[-1], SIDE), np.nan)
    for shift, news in zip(shifts, grids.swapaxes(0, 1), strict=True):
        window = world[:, shift : shift + SIDE]
        window[:] = np.where(np.isnan(news), window, np.clip(np.nan_to_num(window) + news, -6, 6))
    assert_level(found["occupancy_grid"], *probability(world), unobserved=0.5)
