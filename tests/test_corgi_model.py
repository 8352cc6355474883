"""The exported corgi, in the tools that roboticists use."""

import logging
import re
import shutil
import subprocess
import sys
import tomllib

import mujoco
import numpy as np
import pinocchio
import pytest
import yourdfpy

import dogbench_urdf
from dogbench.bullet import Client, pybullet
from dogbench_urdf.formats import generated_files
from dogbench_urdf.primitives import Solid, inertial
from helpers import bench

LEGS = ("FL", "FR", "RL", "RR")
JOINTS = [f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("elsewhere") / "corgi é"
    bench("urdf", "export", path)
    return path


def test_the_files_are_those_that_the_anatomy_generates():
    for name, text in generated_files().items():
        assert (dogbench_urdf.CORGI_DIR / name).read_text(encoding="utf-8") == text


def test_the_export_stands_alone_and_overwrites_nothing(folder, tmp_path):
    names = {
        "corgi.urdf",
        "corgi.xml",
        "scene.xml",
        "body.toml",
        "corgi.png",
        "LICENSE",
        "README.md",
        "gait.onnx",
        "walk.py",
    }
    assert {path.name for path in folder.iterdir()} == names
    bench("urdf", "export", folder)
    (tmp_path / "README.md").write_text("mine")
    assert "README.md exists" in bench("urdf", "export", tmp_path, ok=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_importing_the_package_loads_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import dogbench_urdf.formats\n"
        "print({n.split('.')[0] for n in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "{'dogbench_urdf'}\n"
    )


def test_two_halves_have_the_inertia_of_the_whole():
    turn = (0, 0, np.pi / 4)
    halves = [Solid("box", (1, 1, 1), (s * 0.125**0.5,) * 2 + (0,), turn, 3) for s in (-1, 1)]
    expected = {"ixx": 1.75, "iyy": 1.75, "izz": 2.5, "ixy": -0.75, "ixz": 0, "iyz": 0}
    assert inertial(halves).tensor == pytest.approx(expected)
    assert inertial([Solid("box", (2, 1, 1), rpy=turn, mass=6)]).tensor == pytest.approx(expected)


def test_urdf_mjcf_and_body_toml_agree(folder):
    urdf = yourdfpy.URDF.load(str(folder / "corgi.urdf"))
    mjcf = mujoco.MjModel.from_xml_string((folder / "corgi.xml").read_text())
    body = tomllib.loads((folder / "body.toml").read_text())
    assert list(body["joints"]) == JOINTS
    assert mjcf.joint(0).type == mujoco.mjtJoint.mjJNT_FREE
    for index, (name, settings) in enumerate(body["joints"].items()):
        ours, theirs, motor = urdf.joint_map[name], mjcf.joint(name), mjcf.actuator(index)
        assert theirs.range == pytest.approx([ours.limit.lower, ours.limit.upper])
        assert motor.trnid[0] == theirs.id
        assert motor.ctrlrange[1] == ours.limit.effort == settings["torque_limit"]
        assert ours.limit.velocity > 0
        assert np.ravel(theirs.damping)[0] == float(ours.dynamics.damping) == settings["damping"]
        assert np.ravel(theirs.stiffness)[0] == settings["stiffness"]
        assert mjcf.key("home").qpos[7 + index] == theirs.qpos_spring[0] == settings["home"]


@pytest.mark.filterwarnings("ignore:.*Scene.dump")  # from yourdfpy's own use of trimesh
def test_yourdfpy_loads_it_without_a_warning(folder, caplog):
    with caplog.at_level(logging.WARNING):
        urdf = yourdfpy.URDF.load(str(folder / "corgi.urdf"), build_collision_scene_graph=True)
        assert urdf.validate()
    assert not caplog.records
    length, width, height = urdf.scene.extents
    assert 0.7 < length < 0.8  # nose to tail
    assert width < 0.3 < height < 0.5


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="needs Debian's liburdfdom-tools")
def test_urdfdom_accepts_it(folder):
    done = subprocess.run(["check_urdf", folder / "corgi.urdf"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "root Link: base_link has 4 child(ren)" in done.stdout


def test_the_readmes_examples_run_without_a_warning_and_it_stands_for_ten_seconds(folder):
    examples = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    results = []
    for example in examples:
        done = subprocess.run(
            [sys.executable, "-c", example], cwd=folder, capture_output=True, text=True
        )
        assert re.sub("pybullet build time.*\n?", "", done.stderr) == ""
        results.append(float(re.fullmatch(r"[\w ]+: (\S+)\n", done.stdout)[1]))
    in_pybullet, in_mujoco, mass = results
    assert 0.19 < in_pybullet < 0.22
    assert in_mujoco == pytest.approx(in_pybullet, abs=0.003)
    assert mass == pytest.approx(12.5)


def test_three_engines_agree_on_mass_feet_and_the_mass_matrix(folder):
    client, path = Client(), str(folder / "corgi.urdf")
    flags = pybullet.URDF_USE_INERTIA_FROM_FILE
    dog = pybullet.loadURDF(path, flags=flags, physicsClientId=client.id)
    infos = [pybullet.getJointInfo(dog, i, client.id) for i in range(16)]
    index = {info[1].decode(): info[0] for info in infos}
    pin = pinocchio.buildModelFromUrdf(path, pinocchio.JointModelFreeFlyer())
    mj = mujoco.MjModel.from_xml_string((folder / "corgi.xml").read_text())
    pin_data, mj_data = pin.createData(), mujoco.MjData(mj)
    assert list(pin.names)[2:] == JOINTS

    mass = sum(pybullet.getDynamicsInfo(dog, i, client.id)[0] for i in range(-1, 16))
    assert [pinocchio.computeTotalMass(pin), mj.body_mass.sum()] == pytest.approx(
        [mass] * 2, abs=1e-9
    )
    for angles in np.random.default_rng(0).uniform(*mj.jnt_range[1:].T, (50, 12)):
        for name, angle in zip(JOINTS, angles, strict=True):
            pybullet.resetJointState(dog, index[name], angle, 0, client.id)
        pinocchio.framesForwardKinematics(pin, pin_data, q := np.r_[0, 0, 0, 0, 0, 0, 1, angles])
        mj_data.qpos = np.r_[0, 0, 0, 1, 0, 0, 0, angles]
        mujoco.mj_forward(mj, mj_data)
        for foot in (f"{leg}_foot" for leg in LEGS):
            place = pybullet.getLinkState(dog, index[f"{foot}_joint"], 0, 1, client.id)[4]
            assert pin_data.oMf[pin.getFrameId(foot)].translation == pytest.approx(place, abs=1e-6)
            assert mj_data.body(foot).xpos == pytest.approx(place, abs=1e-6)

        in_mujoco = np.zeros((18, 18))
        for column, unit in zip(in_mujoco, np.eye(18), strict=True):
            mujoco.mj_mulM(mj, mj_data, column, unit)
        in_pybullet = np.array(
            pybullet.calculateMassMatrix(dog, list(angles), physicsClientId=client.id)
        )
        for other in (in_mujoco, pinocchio.crba(pin, pin_data, q)):
            assert other[6:, 6:] == pytest.approx(in_pybullet[6:, 6:], abs=1e-8)
            # The engines describe the base's motion differently, but the joints' response to
            # torque with the base floating free is the same in any description.
            response = np.linalg.inv(other)[6:, 6:]
            assert response == pytest.approx(np.linalg.inv(in_pybullet)[6:, 6:], abs=1e-2)
