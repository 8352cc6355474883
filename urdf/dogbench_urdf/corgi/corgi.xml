<?xml version="1.0"?>
<mujoco model="corgi">
  <compiler angle="radian" eulerseq="XYZ" autolimits="true" />
  <option timestep="0.00208333333" cone="elliptic" impratio="10" />
  <default>
    <joint solreflimit="0.01 1" />
    <default class="visual">
      <geom contype="0" conaffinity="0" group="2" />
    </default>
    <default class="collision">
      <geom conaffinity="0" group="3" solref="0.01 1" priority="1" />
    </default>
  </default>
  <asset>
    <material name="orange" rgba="0.89 0.5 0.16 1" />
    <material name="white" rgba="0.98 0.96 0.92 1" />
    <material name="black" rgba="0.08 0.07 0.07 1" />
  </asset>
  <worldbody>
    <body name="base_link" pos="0 0 0.196964861">
      <inertial pos="0.0387692308 0 0.0152307692" mass="6.5" fullinertia="0.0347964872 0.191159974 0.181777821 0 -0.0238818462 0" />
      <freejoint name="root" />
      <geom class="visual" material="orange" type="cylinder" size="0.088 0.23" pos="0 0 0" euler="0 1.57079633 0" />
      <geom class="visual" material="white" type="box" size="0.18 0.05 0.025" pos="0.02 0 -0.066" euler="0 0 0" />
      <geom class="visual" material="white" type="box" size="0.045 0.0625 0.075" pos="0.222 0 0.012" euler="0 0.35 0" />
      <geom class="visual" material="orange" type="box" size="0.06 0.064 0.055" pos="0.28 0 0.115" euler="0 0 0" />
      <geom class="visual" material="white" type="box" size="0.0425 0.031 0.025" pos="0.365 0 0.088" euler="0 0 0" />
      <geom class="visual" material="white" type="box" size="0.025 0.01 0.032" pos="0.318 0 0.141" euler="0 0 0" />
      <geom class="visual" material="black" type="box" size="0.01 0.014 0.011" pos="0.405 0 0.106" euler="0 0 0" />
      <geom class="visual" material="orange" type="box" size="0.008 0.026 0.035" pos="0.255 0.048 0.195" euler="-0.3 0 0" />
      <geom class="visual" material="orange" type="box" size="0.008 0.0185 0.0185" pos="0.255 0.0583 0.2284" euler="0.485398163 0 0" />
      <geom class="visual" material="white" type="box" size="0.003 0.013 0.025" pos="0.263 0.051 0.204" euler="-0.3 0 0" />
      <geom class="visual" material="black" type="box" size="0.006 0.008 0.009" pos="0.337 0.035 0.137" euler="0 0 0" />
      <geom class="visual" material="orange" type="box" size="0.008 0.026 0.035" pos="0.255 -0.048 0.195" euler="0.3 0 0" />
      <geom class="visual" material="orange" type="box" size="0.008 0.0185 0.0185" pos="0.255 -0.0583 0.2284" euler="1.08539816 0 0" />
      <geom class="visual" material="white" type="box" size="0.003 0.013 0.025" pos="0.263 -0.051 0.204" euler="0.3 0 0" />
      <geom class="visual" material="black" type="box" size="0.006 0.008 0.009" pos="0.337 -0.035 0.137" euler="0 0 0" />
      <geom class="visual" material="white" type="box" size="0.01 0.0375 0.0375" pos="-0.224 0 -0.02" euler="0.785398163 0 0" />
      <geom class="visual" material="white" type="box" size="0.02 0.018 0.018" pos="-0.312 0 0.126" euler="0 0.75 0" />
      <geom class="visual" material="orange" type="box" size="0.055 0.022 0.022" pos="-0.26 0 0.078" euler="0 0.75 0" />
      <geom class="collision" friction="1" type="box" size="0.24 0.08 0.08" pos="0 0 0" euler="0 0 0" />
      <geom class="collision" friction="1" type="sphere" size="0.065" pos="0.28 0 0.11" euler="0 0 0" />
      <body name="FL_hip" pos="0.175 0.072 -0.015">
        <inertial pos="0 0 0" mass="0.25" fullinertia="0.0001225 0.0001225 0.0001225 0 0 0" />
        <joint name="FL_hip_joint" axis="1 0 0" range="-0.6 0.6" stiffness="8" springref="0" damping="0.08" />
        <geom class="visual" material="orange" type="box" size="0.025 0.02 0.025" pos="0 0 0" euler="0 0 0" />
        <geom class="collision" friction="0.5" type="sphere" size="0.035" pos="0 0 0" euler="0 0 0" />
        <body name="FL_thigh" pos="0 0.03 0">
          <inertial pos="0 0 -0.045" mass="0.65" fullinertia="0.00060515 0.00060515 0.0003328 0 0 0" />
          <joint name="FL_thigh_joint" axis="0 1 0" range="-0.6 1.6" stiffness="8" springref="0.5" damping="0.08" />
          <geom class="visual" material="orange" type="box" size="0.033 0.023 0.0625" pos="0 0 -0.035" euler="0 0 0" />
          <geom class="collision" friction="0.5" type="cylinder" size="0.032 0.045" pos="0 0 -0.045" euler="0 0 0" />
          <body name="FL_calf" pos="0 0 -0.09">
            <inertial pos="0 0 -0.035" mass="0.45" fullinertia="0.0002382 0.0002382 0.0001089 0 0 0" />
            <joint name="FL_calf_joint" axis="0 1 0" range="-2.3 -0.1" stiffness="8" springref="-1" damping="0.08" />
            <geom class="visual" material="white" type="box" size="0.019 0.018 0.05" pos="0 0 -0.045" euler="0 0 0" />
            <geom class="collision" friction="0.5" type="cylinder" size="0.022 0.035" pos="0 0 -0.035" euler="0 0 0" />
            <body name="FL_foot" pos="0 0 -0.09">
              <inertial pos="0 0 0" mass="0.15" fullinertia="3.456e-05 3.456e-05 3.456e-05 0 0 0" />
              <geom class="visual" material="white" type="box" size="0.023 0.022 0.018" pos="0.004 0 -0.002" euler="0 0.5 0" />
              <geom class="collision" friction="0.5" type="sphere" size="0.024" pos="0 0 0" euler="0 0 0" />
            </body>
          </body>
        </body>
      </body>
      <body name="FR_hip" pos="0.175 -0.072 -0.015">
        <inertial pos="0 0 0" mass="0.25" fullinertia="0.0001225 0.0001225 0.0001225 0 0 0" />
        <joint name="FR_hip_joint" axis="1 0 0" range="-0.6 0.6" stiffness="8" springref="0" damping="0.08" />
        <geom class="visual" material="orange" type="box" size="0.025 0.02 0.025" pos="0 0 0" euler="0 0 0" />
        <geom class="collision" friction="0.5" type="sphere" size="0.035" pos="0 0 0" euler="0 0 0" />
        <body name="FR_thigh" pos="0 -0.03 0">
          <inertial pos="0 0 -0.045" mass="0.65" fullinertia="0.00060515 0.00060515 0.0003328 0 0 0" />
          <joint name="FR_thigh_joint" axis="0 1 0" range="-0.6 1.6" stiffness="8" springref="0.5" damping="0.08" />
          <geom class="visual" material="orange" type="box" size="0.033 0.023 0.0625" pos="0 0 -0.035" euler="0 0 0" />
          <geom class="collision" friction="0.5" type="cylinder" size="0.032 0.045" pos="0 0 -0.045" euler="0 0 0" />
          <body name="FR_calf" pos="0 0 -0.09">
            <inertial pos="0 0 -0.035" mass="0.45" fullinertia="0.0002382 0.0002382 0.0001089 0 0 0" />
            <joint name="FR_calf_joint" axis="0 1 0" range="-2.3 -0.1" stiffness="8" springref="-1" damping="0.08" />
            <geom class="visual" material="white" type="box" size="0.019 0.018 0.05" pos="0 0 -0.045" euler="0 0 0" />
            <geom class="collision" friction="0.5" type="cylinder" size="0.022 0.035" pos="0 0 -0.035" euler="0 0 0" />
            <body name="FR_foot" pos="0 0 -0.09">
              <inertial pos="0 0 0" mass="0.15" fullinertia="3.456e-05 3.456e-05 3.456e-05 0 0 0" />
              <geom class="visual" material="white" type="box" size="0.023 0.022 0.018" pos="0.004 0 -0.002" euler="0 0.5 0" />
              <geom class="collision" friction="0.5" type="sphere" size="0.024" pos="0 0 0" euler="0 0 0" />
            </body>
          </body>
        </body>
      </body>
      <body name="RL_hip" pos="-0.155 0.072 -0.015">
        <inertial pos="0 0 0" mass="0.25" fullinertia="0.0001225 0.0001225 0.0001225 0 0 0" />
        <joint name="RL_hip_joint" axis="1 0 0" range="-0.6 0.6" stiffness="8" springref="0" damping="0.08" />
        <geom class="visual" material="orange" type="box" size="0.025 0.02 0.025" pos="0 0 0" euler="0 0 0" />
        <geom class="collision" friction="0.5" type="sphere" size="0.035" pos="0 0 0" euler="0 0 0" />
        <body name="RL_thigh" pos="0 0.03 0">
          <inertial pos="0 0 -0.045" mass="0.65" fullinertia="0.00060515 0.00060515 0.0003328 0 0 0" />
          <joint name="RL_thigh_joint" axis="0 1 0" range="-1.6 0.6" stiffness="8" springref="-0.5" damping="0.08" />
          <geom class="visual" material="orange" type="box" size="0.033 0.023 0.0625" pos="0 0 -0.035" euler="0 0 0" />
          <geom class="collision" friction="0.5" type="cylinder" size="0.032 0.045" pos="0 0 -0.045" euler="0 0 0" />
          <body name="RL_calf" pos="0 0 -0.09">
            <inertial pos="0 0 -0.035" mass="0.45" fullinertia="0.0002382 0.0002382 0.0001089 0 0 0" />
            <joint name="RL_calf_joint" axis="0 1 0" range="0.1 2.3" stiffness="8" springref="1" damping="0.08" />
            <geom class="visual" material="white" type="box" size="0.019 0.018 0.05" pos="0 0 -0.045" euler="0 0 0" />
            <geom class="collision" friction="0.5" type="cylinder" size="0.022 0.035" pos="0 0 -0.035" euler="0 0 0" />
            <body name="RL_foot" pos="0 0 -0.09">
              <inertial pos="0 0 0" mass="0.15" fullinertia="3.456e-05 3.456e-05 3.456e-05 0 0 0" />
              <geom class="visual" material="white" type="box" size="0.023 0.022 0.018" pos="0.004 0 -0.002" euler="0 -0.5 0" />
              <geom class="collision" friction="0.5" type="sphere" size="0.024" pos="0 0 0" euler="0 0 0" />
            </body>
          </body>
        </body>
      </body>
      <body name="RR_hip" pos="-0.155 -0.072 -0.015">
        <inertial pos="0 0 0" mass="0.25" fullinertia="0.0001225 0.0001225 0.0001225 0 0 0" />
        <joint name="RR_hip_joint" axis="1 0 0" range="-0.6 0.6" stiffness="8" springref="0" damping="0.08" />
        <geom class="visual" material="orange" type="box" size="0.025 0.02 0.025" pos="0 0 0" euler="0 0 0" />
        <geom class="collision" friction="0.5" type="sphere" size="0.035" pos="0 0 0" euler="0 0 0" />
        <body name="RR_thigh" pos="0 -0.03 0">
          <inertial pos="0 0 -0.045" mass="0.65" fullinertia="0.00060515 0.00060515 0.0003328 0 0 0" />
          <joint name="RR_thigh_joint" axis="0 1 0" range="-1.6 0.6" stiffness="8" springref="-0.5" damping="0.08" />
          <geom class="visual" material="orange" type="box" size="0.033 0.023 0.0625" pos="0 0 -0.035" euler="0 0 0" />
          <geom class="collision" friction="0.5" type="cylinder" size="0.032 0.045" pos="0 0 -0.045" euler="0 0 0" />
          <body name="RR_calf" pos="0 0 -0.09">
            <inertial pos="0 0 -0.035" mass="0.45" fullinertia="0.0002382 0.0002382 0.0001089 0 0 0" />
            <joint name="RR_calf_joint" axis="0 1 0" range="0.1 2.3" stiffness="8" springref="1" damping="0.08" />
            <geom class="visual" material="white" type="box" size="0.019 0.018 0.05" pos="0 0 -0.045" euler="0 0 0" />
            <geom class="collision" friction="0.5" type="cylinder" size="0.022 0.035" pos="0 0 -0.035" euler="0 0 0" />
            <body name="RR_foot" pos="0 0 -0.09">
              <inertial pos="0 0 0" mass="0.15" fullinertia="3.456e-05 3.456e-05 3.456e-05 0 0 0" />
              <geom class="visual" material="white" type="box" size="0.023 0.022 0.018" pos="0.004 0 -0.002" euler="0 -0.5 0" />
              <geom class="collision" friction="0.5" type="sphere" size="0.024" pos="0 0 0" euler="0 0 0" />
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="FL_hip" joint="FL_hip_joint" ctrlrange="-2.7 2.7" />
    <motor name="FL_thigh" joint="FL_thigh_joint" ctrlrange="-2.7 2.7" />
    <motor name="FL_calf" joint="FL_calf_joint" ctrlrange="-2.7 2.7" />
    <motor name="FR_hip" joint="FR_hip_joint" ctrlrange="-2.7 2.7" />
    <motor name="FR_thigh" joint="FR_thigh_joint" ctrlrange="-2.7 2.7" />
    <motor name="FR_calf" joint="FR_calf_joint" ctrlrange="-2.7 2.7" />
    <motor name="RL_hip" joint="RL_hip_joint" ctrlrange="-2.7 2.7" />
    <motor name="RL_thigh" joint="RL_thigh_joint" ctrlrange="-2.7 2.7" />
    <motor name="RL_calf" joint="RL_calf_joint" ctrlrange="-2.7 2.7" />
    <motor name="RR_hip" joint="RR_hip_joint" ctrlrange="-2.7 2.7" />
    <motor name="RR_thigh" joint="RR_thigh_joint" ctrlrange="-2.7 2.7" />
    <motor name="RR_calf" joint="RR_calf_joint" ctrlrange="-2.7 2.7" />
  </actuator>
  <keyframe>
    <key name="home" qpos="0 0 0.196964861 1 0 0 0 0 0.5 -1 0 0.5 -1 0 -0.5 1 0 -0.5 1" />
  </keyframe>
</mujoco>
