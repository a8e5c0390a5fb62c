"""Every command in the manual's shell blocks, run as it stands there. test_how_tos.py has two more pages."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import TRACES, frames, osiray
from mcap.writer import Writer

ROOT = Path(__file__).parents[2]
# These need a sender, a cluster, another platform's build, a compiler or the checkout. Other tests and .ci/
# cover them.
ELSEWHERE = re.compile(r"udp:|--scheduler|--library|cargo |^(dask|pip|python benches|micromamba|export|\.ci/)")
CAMERA = "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if not ELSEWHERE.search(line)]


PAGES = [Path("README.md"), *(page.relative_to(ROOT) for page in sorted(ROOT.glob("docs/**/*.md")))]
HOW_TOS = ("masters.md", "tutorial.md")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """All that the examples take for granted."""
    folder = tmp_path_factory.mktemp("examples")
    for name in ("traces", "label_2", "calib"):
        (folder / name).mkdir()
    osiray("demo", "-o", folder / "demo")
    views, trace = list(frames(folder / "demo/street.osi")), folder / "drive.osi"
    shutil.rmtree(folder / "demo")
    truths = list(frames(TRACES / "esmini_gt_highway_cutin.osi"))
    trace.write_bytes(b"".join(len(truth).to_bytes(4, "little") + truth for truth in truths[: len(truths) // 4]))
    for name in ("trace.osi", "traces/a.osi"):
        shutil.copy(trace, folder / name)
    with open(folder / "drive.mcap", "wb") as file:
        writer = Writer(file)
        writer.start()
        channel = writer.register_channel(
            "/sim/view", "protobuf", writer.register_schema("osi3.SensorView", "protobuf", b"")
        )
        for frame in views:
            writer.add_message(channel, 0, frame, 0)
        writer.finish()
    (folder / "car.json").write_text(blocks("docs/rigs.md", "json")[0])
    (folder / "campaign.json").write_text(blocks("docs/batch.md", "json")[0])
    shutil.copy(TRACES.parent / "beams/velodyne/VLP16db.yaml", folder / "my-unit.yaml")
    outputs = ("recording/{frame}.pcd", "scans.laz", "poses.tum", "kitti/{frame}.bin")
    osiray("run", trace, "--sensor", "velodyne-vlp16", *(f"--output={folder / name}" for name in outputs))
    for source, name in (("recording/000000.pcd", "real.pcd"), ("recording/000001.pcd", "simulated.pcd")):
        shutil.copy(folder / source, folder / name)
    shutil.move(folder / "kitti/000008.bin", folder / "000008.bin")
    (folder / "label_2/000008.txt").write_text("Car 0 0 0 0 0 9 9 1.5 1.8 4.5 0 1.75 24 -1.57\n")
    (folder / "calib/000008.txt").write_text(CAMERA)
    shutil.copy(folder / "real.pcd", folder / "scan.pcd")
    (folder / "boxes.csv").write_text("class,x,y,z,length,width,height,yaw\nCar,24,0,-1,4.5,1.8,1.5,0\n")
    for source, part in (("000008.bin", "velodyne"), ("label_2/000008.txt", "label_2"), ("calib/000008.txt", "calib")):
        (folder / "kitti/training" / part).mkdir(parents=True)
        shutil.copy(folder / source, folder / "kitti/training" / part)
    shutil.copytree(folder / "recording", folder / "drives/empty-road")
    shutil.copytree(TRACES.parent / "real/kitti", folder / "sets/kitti", copy_function=shutil.copyfile)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page.name not in HOW_TOS], ids=str)
def test_the_commands_of(page, files, tmp_path):
    folder = shutil.copytree(files, tmp_path / "work")
    environment = os.environ | {"PATH": f"{Path(os.environ['OSIRAY_PROGRAM']).parent}:{os.environ['PATH']}"}
    for command in commands(page):
        subprocess.run(["bash", "-o", "pipefail", "-ec", command], cwd=folder, env=environment, check=True)
    shutil.rmtree(folder)
