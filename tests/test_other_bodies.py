"""Other people's quadrupeds: `bench urdf init` and `body.toml`."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pybullet_data
import pytest
from PIL import Image

from dogbench.robots.drafting import stability
from dogbench.robots.drafting.draft import draft
from dogbench.robots.drafting.legs import find_legs
from dogbench.robots.drafting.stances import Skeleton
from dogbench.robots.meshes import resolve_meshes
from dogbench.robots.model import corgi, load_model, model_of
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError
from dogbench_urdf import CORGI_BODY, CORGI_URDF
from helpers import altered_corgi, bench, hold, make_world

DATA = Path(pybullet_data.getDataPath())
CUBE = (DATA / "cube.obj").read_text().replace("mtllib", "#")


def remove(robot, owner, tag):
    for element in robot.findall(owner):
        for child in element.findall(tag):
            element.remove(child)


def add(robot, text):
    robot.extend(ElementTree.fromstring(f"<all>{text}</all>"))


def joint(name, kind, parent, child, extra=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{extra}</joint>'


@pytest.mark.slow
def test_init_drafts_the_a1_which_then_runs_from_anywhere(tmp_path, monkeypatch):
    shutil.copytree(DATA / "a1", tmp_path / "before" / "a1")
    said = bench(
        "urdf", "init", "a1/a1.urdf", "--out", "my bodies/a1.toml", cwd=tmp_path / "before"
    )
    assert "It stood" in said
    assert "FR_toe, FL_toe, RR_toe, RL_toe" in said
    moved = (tmp_path / "before").rename(tmp_path / "after") / "my bodies" / "a1.toml"
    monkeypatch.chdir("/")
    with gymnasium.make("dogbench:Puppo-v0", body=moved, obs="camera") as env:
        observation, info = env.reset(seed=0)
    assert 0.25 < info["position"][2] < 0.4
    assert observation["body"].shape == (37,)
    assert "exists" in bench("urdf", "init", DATA / "a1/a1.urdf", "--out", moved, ok=False)


@pytest.mark.parametrize(
    "robot", ["laikago/laikago_toes_zup.urdf", "mini_cheetah/mini_cheetah.urdf"]
)
def test_a_real_robot_that_is_upright_is_not_turned(robot):
    urdf = Urdf(DATA / robot)
    resolve_meshes(urdf, {})
    assert Skeleton(urdf, find_legs(urdf)).axes == pytest.approx(np.eye(3))


@pytest.mark.slow
def test_a_real_robot_with_y_up_and_no_toes_or_inertias_stands_facing_its_heading(tmp_path):
    drafted = draft(DATA / "laikago/laikago.urdf")
    assert drafted.passed
    assert drafted.model.description.base_rpy == pytest.approx((np.pi / 2, 0, np.pi / 2), abs=1e-5)
    (tmp_path / "body.toml").write_text(drafted.toml(tmp_path))
    world = make_world("puppo", body=tmp_path / "body.toml")
    assert world.body.state.heading == pytest.approx(
        make_world("dogbot").body.state.heading, abs=1e-5
    )
    assert not hold(world, np.zeros(12), 60).terminated[0]


def continuous(robot):
    remove(robot, "joint", "limit")
    for element in robot.findall("joint[@type='revolute']"):
        element.set("type", "continuous")


def weightless(robot):
    remove(robot, "link", "inertial")


def turned_root(robot):
    add(robot, '<link name="world"/>')
    add(
        robot,
        joint("mount", "floating", "world", "base_link", '<origin rpy="3.14159265 0 1.57079633"/>'),
    )


def with_a_tail(robot):
    add(robot, '<link name="tail"/><link name="tip"/><link name="lid"/>')
    add(
        robot,
        joint("wag", "continuous", "base_link", "tail")
        + joint("curl", "continuous", "tail", "tip"),
    )
    add(robot, joint("slide", "prismatic", "base_link", "lid"))


@pytest.mark.parametrize(
    ("changes", "notes"),
    [
        (
            (continuous, with_a_tail),
            # The tail's links have no <inertial>, so they add nothing to the corgi's 12.5 kg.
            ("No angle limits.*FL_hip_joint", "Locked at zero.*wag, curl, slide", "to 12.5 kg"),
        ),
        (
            (weightless, turned_root),
            ("No mass in the URDF.*FL_thigh", r"base_rpy: \[-?3.14159\d, 0.0, 1.570796\]"),
        ),
    ],
    ids=["no limits and a tail", "no masses and a turned root"],
)
def test_oddities_are_handled_and_reported(changes, notes, tmp_path):
    drafted = draft(altered_corgi(tmp_path, lambda robot: [change(robot) for change in changes]))
    assert drafted.passed
    assert len(drafted.model.description.joints) == 12
    for note in notes:
        assert re.search(note, "\n".join(drafted.notes))


def test_a_robot_that_never_stays_level_gets_its_first_firm_stance_and_a_warning(monkeypatch):
    firm = []
    monkeypatch.setattr(stability, "stays_level", firm.append)
    monkeypatch.setattr(stability, "STANDING_SECONDS", 2)
    monkeypatch.setattr("dogbench.robots.drafting.draft._PATIENCE", 2)
    drafted = draft(CORGI_URDF)
    assert drafted.passed
    assert "may learn to crawl" in drafted.notes[-1]
    assert 2 <= len(firm) <= 3
    assert drafted.model is firm[0]


def test_the_corgi_without_springs_is_loaded_once():
    assert model_of(None, springs=False) is model_of(None, springs=False)
    assert {joint.stiffness for joint in model_of(None, springs=False).joints} == {0}
    assert model_of(None) is corgi()


def test_a_robot_too_flat_to_stand_is_said_not_to(tmp_path):
    def deep_belly(robot):
        robot.find("link/collision/geometry/box").set("size", "0.48 0.16 0.5")

    said = bench("urdf", "init", altered_corgi(tmp_path, deep_belly), cwd=tmp_path, ok=False)
    assert "did NOT stand" in said
    assert load_model(tmp_path / "body.toml").mass == pytest.approx(12.5)
    assert Image.open(tmp_path / "body.png").size == (640, 480)


def with_mesh(filename):
    def change(robot):
        geometry = robot.find("link/collision/geometry")
        geometry.clear()
        ElementTree.SubElement(geometry, "mesh", filename=filename, scale="0.4 0.15 0.15")

    return change


@pytest.mark.parametrize(
    "filename", ["../meshes/a b.obj", "package://dog_description/meshes/a b.obj"]
)
def test_meshes_are_found_as_ros_lays_them_out(filename, tmp_path):
    urdf = altered_corgi(tmp_path / "dog_description" / "urdf", with_mesh(filename))
    (urdf.parents[1] / "meshes").mkdir()
    (urdf.parents[1] / "meshes" / "a b.obj").write_text(CUBE)
    parsed = Urdf(urdf)
    resolve_meshes(parsed, {})
    assert parsed.robot.find(".//mesh").get("filename") == str(urdf.parents[1] / "meshes/a b.obj")


def test_a_package_elsewhere_is_asked_for_by_key(tmp_path):
    urdf = altered_corgi(tmp_path / "a" / "b", with_mesh("package://parts/torso.obj"))
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "torso.obj").write_text(CUBE)
    with pytest.raises(InputError, match=r"link 'base_link'.*set packages\.parts"):
        draft(urdf)
    bench("urdf", "init", urdf, "--package", "parts=far", cwd=tmp_path)
    assert load_model(tmp_path / "body.toml").description.packages == {"parts": Path("far")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<robot>", "not valid XML"),
        ("<mujoco/>", "not a URDF"),
        ('<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:leg/></robot>', "xacro"),
        ('<robot><link name="a"/><link name="b"/></robot>', "one tree"),
        ('<robot><link name="a"/></robot>', "--foot LINK"),
        (
            CORGI_URDF.read_text().replace('value="0.65"', 'value="${m}"'),
            "link 'FL_thigh'.*not a number",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_urdfs_name_the_cause(text, message, tmp_path):
    (tmp_path / "robot.urdf").write_text(text)
    with pytest.raises(InputError, match=message):
        draft(tmp_path / "robot.urdf")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stiffness", "stifness", "joints.FL_hip_joint: unknown key 'stifness'.*mean 'stiffness'"),
        ("FL_hip_joint", "FL_hipp_joint", "joints.FL_hipp_joint: .*did you mean 'FL_hip_joint'"),
        (
            "home = 0.5",
            "home = 29",
            r"joints.FL_thigh_joint.home = 29 is outside.*-0.6 to 1.6.*radians",
        ),
        ("torque_limit = 2.7", "torque_limit = -1", "joints.FL_hip_joint.torque_limit"),
        ("damping = 0.08", "damping = nan", "joints.FL_hip_joint.damping"),
        ("damping = 0.08", "damping = 5", "substeps = 4 is too few"),
        ('"FL_foot"', '"FL_paw"', "feet: unknown link 'FL_paw'"),
        ("corgi.urdf", "gone.urdf", "cannot read .*gone.urdf"),
        ("friction = ", "friction ", "not valid TOML.*line 4"),
    ],
)
def test_a_bad_body_toml_names_the_key(old, new, message, tmp_path):
    shutil.copy(CORGI_URDF, tmp_path)
    (tmp_path / "body.toml").write_text(CORGI_BODY.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "body.toml")


def test_a_body_toml_saved_by_notepad_is_the_same_body(tmp_path):
    shutil.copy(CORGI_URDF, tmp_path)
    (tmp_path / "body.toml").write_text(
        CORGI_BODY.read_text(), encoding="utf-8-sig", newline="\r\n"
    )
    assert load_model(tmp_path / "body.toml").fingerprint() == corgi().fingerprint()


@pytest.mark.parametrize(
    ("links", "inside", "message"),
    [
        (2000, "", "2000 links, and the limit is 500"),
        (400, "", "a chain of over 50 joints"),
        (1, "<a>" * 5000 + "</a>" * 5000, "more than 32 deep"),
    ],
    ids=["many links", "a long chain", "deep nesting"],
)
def test_a_urdf_past_a_limit_is_refused(links, inside, message, tmp_path):
    joint = '<joint name="{0}" type="fixed"><parent link="{1}"/><child link="{0}"/></joint>'
    parts = [f'<link name="{n}"/>' + joint.format(n, n - 1) * (n > 0) for n in range(links)]
    (tmp_path / "a.urdf").write_text(f"<robot>{''.join(parts)}{inside}</robot>")
    with pytest.raises(InputError, match=message):
        draft(tmp_path / "a.urdf", (), {})
