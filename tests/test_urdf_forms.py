"""Ordinary ways of writing a URDF give the same robot, or a message that names the cause."""

import shutil
from pathlib import Path
from xml.etree.ElementTree import SubElement

import numpy as np
import pybullet_data
import pytest
import trimesh

from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots import loading
from dogbench.robots.description import Description
from dogbench.robots.drafting import stability
from dogbench.robots.drafting.draft import draft
from dogbench.robots.drafting.legs import find_legs
from dogbench.robots.meshes import resolve_meshes
from dogbench.robots.model import Model, corgi, load_model
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError
from dogbench_harness.drafts import write_draft
from dogbench_urdf import CORGI_BODY, CORGI_URDF
from helpers import altered_corgi

TEXT = CORGI_URDF.read_text()
FRAME = (
    '<link name="{0}"/>'
    '<joint name="{0}" type="fixed"><parent link="FL_calf"/><child link="{0}"/></joint>'
)


def written(folder, text):
    shutil.copy(CORGI_BODY, folder)
    (folder / "corgi.urdf").write_text(text)
    return load_model(folder / "body.toml")


def motion(model):
    dog = Quadruped(model, merge_feet=False)
    for torques in np.random.default_rng(0).uniform(-1, 1, (6, 12)).tolist():
        dog.step(torques)
    return [*dog.read().position, *dog.read().joint_angles]


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", ""),
        TEXT.replace("<robot ", '<robot xmlns="http://example.org" '),
        TEXT.replace("</robot>", "<gazebo><sensor:camera/></gazebo></robot>"),
        TEXT.replace('<axis xyz="0 1 0"', '<axis xyz="0 2.5 0"').replace(
            '<axis xyz="1 0 0" />', ""
        ),
        TEXT.replace("</robot>", "".join(FRAME.format(f"f{n}") for n in range(130)) + "</robot>"),
    ],
    ids=["one line", "a namespace", "an undeclared prefix", "odd axes", "many frames"],
)
def test_it_is_the_same_robot(text, tmp_path):
    assert text != TEXT
    assert motion(written(tmp_path, text)) == pytest.approx(motion(corgi()), abs=2e-3)


def test_a_decimal_comma_and_a_mimic_joint_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="joint 'FL_calf_joint': origin xyz='0 0 -0,09'"):
        written(tmp_path, TEXT.replace('xyz="0 0 -0.09"', 'xyz="0 0 -0,09"', 1))

    def couple(robot):
        SubElement(robot.find("joint[@name='RL_calf_joint']"), "mimic", joint="RL_thigh_joint")

    with pytest.raises(InputError, match="'RL_calf_joint' mimics 'RL_thigh_joint'"):
        draft(altered_corgi(tmp_path, couple))


@pytest.mark.parametrize("moments", [(50, 50, 50), (1e-4, 1e-4, 9e-4)], ids=["huge", "impossible"])
def test_an_inertia_that_cannot_be_right_comes_from_the_shape(moments, tmp_path):
    def change(robot):
        inertia = robot.find("link[@name='FL_thigh']/inertial/inertia")
        inertia.attrib |= dict(zip(("ixx", "iyy", "izz"), map(str, moments), strict=True))

    model = written(tmp_path, altered_corgi(tmp_path, change).read_text())
    assert (model.inertia_from_shape, corgi().inertia_from_shape) == (["FL_thigh"], [])
    ours, true = (np.diag(each.simulated.inertia("FL_thigh")) for each in (model, corgi()))
    assert ours == pytest.approx(true, rel=0.15)


def test_an_ascii_stl_collides_and_a_shape_that_bullet_drops_is_noticed(tmp_path, monkeypatch):
    trimesh.creation.box((0.2, 0.2, 0.6)).export(tmp_path / "a.stl", "stl_ascii")
    shape = '<collision><geometry><mesh filename="a.stl"/></geometry></collision></link>'
    text = TEXT.replace("</link>", shape, 1)
    assert written(tmp_path, text).home_height == pytest.approx(0.3, abs=0.002)
    monkeypatch.setattr(loading, "_as_binary_stl", lambda path: None)
    with pytest.raises(InputError, match="'base_link': PyBullet does not hold the collision shape"):
        written(tmp_path, text)


def test_merging_fixed_links_keeps_the_mass_matrix():
    path = Path(pybullet_data.getDataPath(), "laikago/laikago_toes_zup.urdf")
    urdf = Urdf(path)
    resolve_meshes(urdf, {})
    legs = find_legs(urdf)
    joints = {j: {"home": 0, "torque_limit": 1} for leg in legs for j in leg.joints[1:]}
    model = Model(Description.parse({"urdf": path, "feet": ["toeFR"], "joints": joints}), Path())
    assert len(model.simulated.links) == len(model.urdf.links) - 6
    dog, angles = Quadruped(model, merge_feet=False), [0.3, -0.7] * 4
    whole = loading.load(model.urdf.robot, dog.client)
    ours, theirs = (
        np.array(pybullet.calculateMassMatrix(body, angles, physicsClientId=dog.client.id))
        for body in (dog.instance.body, whole)
    )
    assert np.linalg.eigvalsh(ours) == pytest.approx(np.linalg.eigvalsh(theirs), rel=1e-4)


def test_the_foot_is_what_reaches_the_ground_and_not_the_deepest_link(tmp_path):
    ball = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
    guard = FRAME.format("clip") + FRAME.format("guard").replace("FL_calf", "clip")
    guard = guard.replace('<link name="guard"/>', f'<link name="guard">{ball}</link>')
    (tmp_path / "a.urdf").write_text(TEXT.replace("</robot>", f"{guard}</robot>"))
    assert find_legs(Urdf(tmp_path / "a.urdf"))[0].foot == "FL_foot"


def test_slow_joints_are_held_to_their_limit(tmp_path):
    (tmp_path / "a.urdf").write_text(TEXT.replace('velocity="30"', 'velocity="1.5"'))
    drafted = draft(tmp_path / "a.urdf")
    assert (drafted.passed, drafted.model.description.governed) == (True, True)
    free = drafted.model.with_stepping(drafted.model.description.substeps, governed=False)
    assert "its limit is 1.5" in stability.try_shaking(free)
    shutil.copy(CORGI_URDF, tmp_path)
    (tmp_path / "weak.toml").write_text(CORGI_BODY.read_text().replace("= 2.7", "= 0.01"))
    assert "moved by only" in stability.try_shaking(load_model(tmp_path / "weak.toml"))


SPIDER = """<robot name="spider" xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:include filename="$(find parts)/bone.xacro"/>
<link name="trunk"><inertial><mass value="0.2"/></inertial>
  <collision><geometry><box size="0.07 0.07 0.02"/></geometry></collision></link>
<xacro:macro name="leg" params="n">
  <xacro:bone name="a${n}" on="trunk" at="${0.05*cos(n*pi/2)} ${0.05*sin(n*pi/2)} 0"
    turn="${n*pi/2}" axis="0 0 1"/>
  <xacro:bone name="b${n}" on="a${n}" at="0.06 0 0.01" turn="0" axis="0 1 0"/>
  <xacro:bone name="c${n}" on="b${n}" at="0.06 0 0" turn="0" axis="0 1 0"/>
</xacro:macro>
<xacro:leg n="0"/><xacro:leg n="1"/><xacro:leg n="2"/><xacro:leg n="3"/></robot>"""
BONE = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:macro name="bone" params="name on at turn axis">
  <link name="${name}"><inertial><origin xyz="0.03 0 0"/><mass value="0.02"/></inertial>
    <collision><origin xyz="0.03 0 0"/><geometry><box size="0.06 0.01 0.01"/></geometry></collision>
  </link>
  <joint name="to_${name}" type="continuous"><parent link="${on}"/><child link="${name}"/>
    <origin xyz="${at}" rpy="0 0 ${turn}"/><axis xyz="${axis}"/></joint>
</xacro:macro></robot>"""


def test_a_small_flat_spider_in_xacro_stands_as_its_file_has_it(tmp_path):
    (source := tmp_path / "spider.urdf.xacro").write_text(SPIDER)
    with pytest.raises(InputError, match="give --package parts=FOLDER"):
        write_draft(source, tmp_path / "out/a.toml", (), {}, {})
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/bone.xacro").write_text(BONE)
    drafted, files = write_draft(source, tmp_path / "out/a.toml", (), {}, {})
    assert [file.name for file in files] == ["a.toml", "a.png", "a.urdf"]
    description = load_model(files[0]).description
    assert (drafted.passed, description.base_rpy) == (True, (0, 0, 0))
    assert description.camera_scale < 0.7

    files[0].write_text(files[0].read_text().replace('"a.urdf"', '"../spider.urdf.xacro"'))
    with pytest.raises(InputError, match="holds xacro macros"):  # loading never evaluates any
        load_model(files[0])
