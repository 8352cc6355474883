"""Robots with wheels, ankles, light joints, lost meshes and xacro arguments."""

import copy
import re
import shutil
from contextlib import closing

import numpy as np
import pytest

from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.drafting import macros, stability
from dogbench.robots.drafting.draft import draft
from dogbench.robots.drafting.legs import find_legs, find_wheels
from dogbench.robots.drafting.stances import Skeleton
from dogbench.robots.model import Model, corgi, load_model
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError
from dogbench_harness.cli.robots import draft_body
from dogbench_urdf import CORGI_BODY, CORGI_DIR, CORGI_URDF, anatomy

TEXT = CORGI_URDF.read_text()
TYRE = '<origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.04" length="0.02"/></geometry>'
BALL = '<geometry><sphere radius="0.04"/></geometry>'
TOE = '<origin xyz="0 0 -0.02"/><geometry><box size="0.02 0.02 0.04"/></geometry>'
LOST = '<geometry><mesh filename="package://optics/lens.stl"/></geometry>'


def part(name, parent, shape, kind="fixed", mass=0.05, xyz="0 0 0", axis="0 1 0", limit=""):
    collision = f"<collision>{shape}</collision>" if shape else ""
    return (
        f'<link name="{name}"><inertial><mass value="{mass}"/></inertial>{collision}</link>'
        f'<joint name="{name}_joint" type="{kind}"><parent link="{parent}"/><child link="{name}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>{limit}</joint>'
    )


def corgi_with(folder, parts, text=TEXT, name="corgi.urdf"):
    (folder / name).write_text(text.replace("</robot>", f"{parts}</robot>"))
    return folder / name


def on_each_leg(parts):
    return "".join(parts.replace("@", leg) for leg in anatomy.LEGS)


WHEEL = part("@_wheel", "@_foot", TYRE, "continuous")


def test_wheels_are_locked_and_named_and_roll_once_they_are_listed(tmp_path):
    drafted = draft(corgi_with(tmp_path, on_each_leg(WHEEL)))
    notes = "\n".join(drafted.notes)
    assert drafted.passed
    assert drafted.model.joint_names == corgi().joint_names
    assert "0.22 m legs" in notes  # two segments of 0.09 m, and the wheel's radius
    assert re.search("Wheels, locked.*FL_wheel_joint, FR_wheel_joint", notes)
    assert "not part of a leg" not in notes

    driven = "[joints.FL_wheel_joint]\nhome = 0\ntorque_limit = 1\n"
    (tmp_path / "body.toml").write_text(drafted.toml(tmp_path) + driven)
    with closing(Quadruped(load_model(tmp_path / "body.toml"))) as dog:
        for _ in range(15):
            dog.step([0.0] * 12 + [1.0])
        assert dog.read().joint_angles[-1] > 2 * np.pi


@pytest.mark.parametrize(
    ("parts", "wheels", "hinges"),
    [
        (part("@_w", "@_foot", BALL, "revolute", limit='<limit lower="-99" upper="99"/>'), 4, 3),
        (part("@_hub", "@_foot", "", "continuous") + part("@_tyre", "@_hub", TYRE), 4, 3),
        (WHEEL + WHEEL.replace("_wheel", "_twin"), 8, 3),
        (
            part("@_fork", "@_foot", "", "continuous", axis="0 0 1")
            + part("@_wheel", "@_fork", TYRE, "continuous"),
            4,
            4,
        ),
        (part("@_toe", "@_foot", TOE, "continuous"), 0, 4),
    ],
    ids=["a ball with limits", "a tyre on a hub", "twin wheels", "steered wheels", "an ankle"],
)
def test_no_hinge_below_the_knee_is_taken_for_it(parts, wheels, hinges, tmp_path):
    urdf = Urdf(corgi_with(tmp_path, on_each_leg(parts)))
    legs = find_legs(urdf)
    assert len(find_wheels(urdf)) == wheels
    assert [(leg.knee, len(leg.joints)) for leg in legs] == [
        (f"{leg}_calf_joint", hinges) for leg in anatomy.LEGS
    ]
    assert Skeleton(urdf, legs).leg_length == pytest.approx(0.22, abs=0.002)


def test_a_draft_that_would_be_refused_for_its_substeps_does_not_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(stability, "STANDING_SECONDS", 1)
    drafted = draft(corgi_with(tmp_path, on_each_leg(part("@_toe", "@_foot", TOE, "continuous"))))
    assert not drafted.passed
    assert "even 64 substeps are too few" in drafted.verdict


def governed_corgi(speed_limit):
    joints = {
        name: joint.model_copy(update={"speed_limit": speed_limit})
        for name, joint in corgi().description.joints.items()
    }
    changes = {"governed": True, "joints": joints}
    return Model(corgi().description.model_copy(update=changes), CORGI_DIR)


def thrash(dog, steps):
    """Yield a reading after each step of full torques in random directions."""
    for signs in np.random.default_rng(0).choice((-1, 1), (steps // 5, 12)).repeat(5, axis=0):
        dog.step((2.7 * signs).tolist())
        yield dog.read()


@pytest.mark.parametrize("speed_limit", [1.5, 6.0])
def test_the_governor_brakes_joints_that_the_ground_flings(speed_limit):
    with closing(Quadruped(governed_corgi(speed_limit))) as dog:
        fastest = np.abs([reading.joint_speeds for reading in thrash(dog, 60)]).max()
        assert speed_limit <= fastest <= 1.25 * speed_limit
        with closing(copy.deepcopy(dog)) as twin:
            assert list(thrash(twin, 5)) == list(thrash(dog, 5))


def test_braking_gives_a_robot_in_the_air_no_thrust():
    with closing(Quadruped(model := governed_corgi(1.5))) as dog:
        body, client = dog.instance.body, dog.client.id
        pybullet.setGravity(0, 0, 0, physicsClientId=client)
        model.put(dog.client, dog.instance, model.place((0, 0, 100), 0), model.home)
        *_, last = thrash(dog, 60)
        links = range(pybullet.getNumJoints(body, client))
        velocities = [
            last.velocity,
            *(pybullet.getLinkState(body, i, 1, 1, client)[6] for i in links),
        ]
        masses = [pybullet.getDynamicsInfo(body, i, client)[0] for i in (-1, *links)]
    assert np.average(velocities, axis=0, weights=masses) == pytest.approx([0, 0, 0], abs=0.005)


def test_a_sensor_whose_collision_mesh_is_lost_keeps_its_mass_and_is_named(tmp_path):
    drafted = draft(corgi_with(tmp_path, part("lens", "base_link", LOST)))
    assert drafted.passed
    assert re.search(r"Collision shapes left out.*lens \(package://optics", drafted.notes[-1])
    (tmp_path / "body.toml").write_text(drafted.toml(tmp_path))
    assert load_model(tmp_path / "body.toml").mass == pytest.approx(anatomy.MASS + 0.05)


def lost_shape_on(link):
    return TEXT.replace(
        f'<link name="{link}">', f'<link name="{link}"><collision>{LOST}</collision>'
    )


BARE_TRUNK = re.sub("<collision>.*?</collision>", "", TEXT, count=2, flags=re.DOTALL)


@pytest.mark.parametrize(
    ("link", "text", "parts"),
    [
        ("FL_foot", lost_shape_on("FL_foot"), ""),
        ("RR_thigh", lost_shape_on("RR_thigh"), ""),
        ("base_link", lost_shape_on("base_link"), ""),
        ("claw", TEXT, part("claw", "FL_calf", LOST)),
        ("battery", TEXT, part("battery", "base_link", LOST, mass=4)),
        ("shell", BARE_TRUNK, part("shell", "base_link", LOST) + part("imu", "base_link", BALL)),
    ],
    ids=["foot", "leg", "trunk", "fixed to a leg", "heavy", "the trunk's only shape"],
)
def test_a_lost_collision_mesh_of_a_foot_leg_or_trunk_is_refused(link, text, parts, tmp_path):
    urdf, message = corgi_with(tmp_path, parts, text), f"link '{link}'.*--package optics=FOLDER"
    with pytest.raises(InputError, match=message):
        draft(urdf)
    with pytest.raises(InputError, match=message):
        load_model(shutil.copy(CORGI_BODY, tmp_path / "body.toml"))


XACRO = TEXT.replace("<robot ", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" ')
FOUND_BY_XACRO = LOST.replace("package://optics", "file://$(find optics)")


def test_xacro_takes_arguments_and_names_its_lost_meshes(tmp_path, capsys):
    visual = '<visual><geometry><mesh filename="$(arg cover).obj"/></geometry></visual>'
    parts = (
        '<xacro:arg name="load" default="0.1"/><xacro:arg name="cover" default="hood"/>'
        + part("lens", "base_link", FOUND_BY_XACRO, mass="$(arg load)")
    ).replace("</link>", f"{visual}</link>")
    robot = corgi_with(tmp_path, parts, XACRO, "a.xacro")
    draft_body(robot, out=tmp_path / "out/body.toml", arg=["load:=0.5"])
    said = capsys.readouterr().out
    assert "Not drawn, as missing or unreadable: hood.obj." in said
    assert "lens (package://optics/lens.stl)" in said
    assert load_model(tmp_path / "out/body.toml").mass == pytest.approx(anatomy.MASS + 0.5)


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (
            '<xacro:include filename="$(find optics)/lens.xacro"/>',
            "package optics was not found; give --package optics=FOLDER",
        ),
        ('<xacro:include filename="gone.xacro"/>', "cannot read [^ ]*gone.xacro: [^:]*"),
        ('<a b="$(arg size)"/>', "the argument size has no default; give --arg size=VALUE"),
        ('<a b="$(eval 1/0)"/>', "division by zero"),
        ('<a b="${size}"/>', "name 'size' is not defined when evaluating expression 'size'"),
    ],
    ids=["package", "file", "argument", "eval", "property"],
)
def test_a_xacro_error_is_worded_once(parts, reason, tmp_path):
    robot = corgi_with(tmp_path, parts, XACRO, "a.xacro")
    with pytest.raises(InputError, match=rf"^xacro cannot expand [^ ]*a\.xacro: {reason}$"):
        macros.expand(robot, {}, {}, tmp_path)


@pytest.mark.parametrize(
    ("name", "parts", "arg", "message"),
    [
        ("a.xacro", '<xacro:arg name="size" default="1"/>', ["sise=2"], "did you mean 'size'"),
        ("a.xacro", "", ["size=2"], "takes no arguments"),
        ("a.xacro", "", ["size"], "--arg is written NAME=VALUE"),
        ("a.urdf", "", ["size=2"], "is a plain URDF"),
        ("a.xacro", part("claw", "FL_calf", FOUND_BY_XACRO), [], r"a\.xacro: link 'claw'"),
    ],
    ids=["misspelt", "unused", "no value", "no xacro", "a leg's mesh"],
)
def test_a_refused_xacro_leaves_no_file(name, parts, arg, message, tmp_path):
    robot = corgi_with(tmp_path, parts, XACRO, name)
    with pytest.raises(InputError, match=message):
        draft_body(robot, out=tmp_path / "body.toml", arg=arg)
    assert list(tmp_path.iterdir()) == [robot]
