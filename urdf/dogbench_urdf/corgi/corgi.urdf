<?xml version="1.0"?>
<robot name="corgi">
  <material name="orange">
    <color rgba="0.89 0.5 0.16 1" />
  </material>
  <material name="white">
    <color rgba="0.98 0.96 0.92 1" />
  </material>
  <material name="black">
    <color rgba="0.08 0.07 0.07 1" />
  </material>
  <link name="base_link">
    <inertial>
      <origin xyz="0.0387692308 0 0.0152307692" rpy="0 0 0" />
      <mass value="6.5" />
      <inertia ixx="0.0347964872" iyy="0.191159974" izz="0.181777821" ixy="0" ixz="-0.0238818462" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.57079633 0" />
      <geometry>
        <cylinder radius="0.088" length="0.46" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.02 0 -0.066" rpy="0 0 0" />
      <geometry>
        <box size="0.36 0.1 0.05" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.222 0 0.012" rpy="0 0.35 0" />
      <geometry>
        <box size="0.09 0.125 0.15" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.28 0 0.115" rpy="0 0 0" />
      <geometry>
        <box size="0.12 0.128 0.11" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.365 0 0.088" rpy="0 0 0" />
      <geometry>
        <box size="0.085 0.062 0.05" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.318 0 0.141" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.02 0.064" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.405 0 0.106" rpy="0 0 0" />
      <geometry>
        <box size="0.02 0.028 0.022" />
      </geometry>
      <material name="black" />
    </visual>
    <visual>
      <origin xyz="0.255 0.048 0.195" rpy="-0.3 0 0" />
      <geometry>
        <box size="0.016 0.052 0.07" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.255 0.0583 0.2284" rpy="0.485398163 0 0" />
      <geometry>
        <box size="0.016 0.037 0.037" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.263 0.051 0.204" rpy="-0.3 0 0" />
      <geometry>
        <box size="0.006 0.026 0.05" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.337 0.035 0.137" rpy="0 0 0" />
      <geometry>
        <box size="0.012 0.016 0.018" />
      </geometry>
      <material name="black" />
    </visual>
    <visual>
      <origin xyz="0.255 -0.048 0.195" rpy="0.3 0 0" />
      <geometry>
        <box size="0.016 0.052 0.07" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.255 -0.0583 0.2284" rpy="1.08539816 0 0" />
      <geometry>
        <box size="0.016 0.037 0.037" />
      </geometry>
      <material name="orange" />
    </visual>
    <visual>
      <origin xyz="0.263 -0.051 0.204" rpy="0.3 0 0" />
      <geometry>
        <box size="0.006 0.026 0.05" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="0.337 -0.035 0.137" rpy="0 0 0" />
      <geometry>
        <box size="0.012 0.016 0.018" />
      </geometry>
      <material name="black" />
    </visual>
    <visual>
      <origin xyz="-0.224 0 -0.02" rpy="0.785398163 0 0" />
      <geometry>
        <box size="0.02 0.075 0.075" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="-0.312 0 0.126" rpy="0 0.75 0" />
      <geometry>
        <box size="0.04 0.036 0.036" />
      </geometry>
      <material name="white" />
    </visual>
    <visual>
      <origin xyz="-0.26 0 0.078" rpy="0 0.75 0" />
      <geometry>
        <box size="0.11 0.044 0.044" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.48 0.16 0.16" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0.28 0 0.11" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.065" />
      </geometry>
    </collision>
  </link>
  <joint name="FL_hip_joint" type="revolute">
    <parent link="base_link" />
    <child link="FL_hip" />
    <origin xyz="0.175 0.072 -0.015" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <joint name="FR_hip_joint" type="revolute">
    <parent link="base_link" />
    <child link="FR_hip" />
    <origin xyz="0.175 -0.072 -0.015" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <joint name="RL_hip_joint" type="revolute">
    <parent link="base_link" />
    <child link="RL_hip" />
    <origin xyz="-0.155 0.072 -0.015" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <joint name="RR_hip_joint" type="revolute">
    <parent link="base_link" />
    <child link="RR_hip" />
    <origin xyz="-0.155 -0.072 -0.015" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="FL_hip">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.25" />
      <inertia ixx="0.0001225" iyy="0.0001225" izz="0.0001225" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.04 0.05" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035" />
      </geometry>
    </collision>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip" />
    <child link="FL_thigh" />
    <origin xyz="0 0.03 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.6" upper="1.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="FL_thigh">
    <inertial>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <mass value="0.65" />
      <inertia ixx="0.00060515" iyy="0.00060515" izz="0.0003328" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <box size="0.066 0.046 0.125" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.032" length="0.09" />
      </geometry>
    </collision>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh" />
    <child link="FL_calf" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-2.3" upper="-0.1" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="FL_calf">
    <inertial>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <mass value="0.45" />
      <inertia ixx="0.0002382" iyy="0.0002382" izz="0.0001089" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <box size="0.038 0.036 0.1" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.022" length="0.07" />
      </geometry>
    </collision>
  </link>
  <joint name="FL_foot_joint" type="fixed">
    <parent link="FL_calf" />
    <child link="FL_foot" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
  </joint>
  <link name="FL_foot">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.15" />
      <inertia ixx="3.456e-05" iyy="3.456e-05" izz="3.456e-05" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0.004 0 -0.002" rpy="0 0.5 0" />
      <geometry>
        <box size="0.046 0.044 0.036" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.024" />
      </geometry>
    </collision>
  </link>
  <link name="FR_hip">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.25" />
      <inertia ixx="0.0001225" iyy="0.0001225" izz="0.0001225" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.04 0.05" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035" />
      </geometry>
    </collision>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip" />
    <child link="FR_thigh" />
    <origin xyz="0 -0.03 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.6" upper="1.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="FR_thigh">
    <inertial>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <mass value="0.65" />
      <inertia ixx="0.00060515" iyy="0.00060515" izz="0.0003328" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <box size="0.066 0.046 0.125" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.032" length="0.09" />
      </geometry>
    </collision>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh" />
    <child link="FR_calf" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-2.3" upper="-0.1" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="FR_calf">
    <inertial>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <mass value="0.45" />
      <inertia ixx="0.0002382" iyy="0.0002382" izz="0.0001089" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <box size="0.038 0.036 0.1" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.022" length="0.07" />
      </geometry>
    </collision>
  </link>
  <joint name="FR_foot_joint" type="fixed">
    <parent link="FR_calf" />
    <child link="FR_foot" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
  </joint>
  <link name="FR_foot">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.15" />
      <inertia ixx="3.456e-05" iyy="3.456e-05" izz="3.456e-05" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0.004 0 -0.002" rpy="0 0.5 0" />
      <geometry>
        <box size="0.046 0.044 0.036" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.024" />
      </geometry>
    </collision>
  </link>
  <link name="RL_hip">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.25" />
      <inertia ixx="0.0001225" iyy="0.0001225" izz="0.0001225" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.04 0.05" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035" />
      </geometry>
    </collision>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip" />
    <child link="RL_thigh" />
    <origin xyz="0 0.03 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="RL_thigh">
    <inertial>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <mass value="0.65" />
      <inertia ixx="0.00060515" iyy="0.00060515" izz="0.0003328" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <box size="0.066 0.046 0.125" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.032" length="0.09" />
      </geometry>
    </collision>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh" />
    <child link="RL_calf" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0.1" upper="2.3" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="RL_calf">
    <inertial>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <mass value="0.45" />
      <inertia ixx="0.0002382" iyy="0.0002382" izz="0.0001089" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <box size="0.038 0.036 0.1" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.022" length="0.07" />
      </geometry>
    </collision>
  </link>
  <joint name="RL_foot_joint" type="fixed">
    <parent link="RL_calf" />
    <child link="RL_foot" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
  </joint>
  <link name="RL_foot">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.15" />
      <inertia ixx="3.456e-05" iyy="3.456e-05" izz="3.456e-05" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0.004 0 -0.002" rpy="0 -0.5 0" />
      <geometry>
        <box size="0.046 0.044 0.036" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.024" />
      </geometry>
    </collision>
  </link>
  <link name="RR_hip">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.25" />
      <inertia ixx="0.0001225" iyy="0.0001225" izz="0.0001225" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.04 0.05" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035" />
      </geometry>
    </collision>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip" />
    <child link="RR_thigh" />
    <origin xyz="0 -0.03 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.6" upper="0.6" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="RR_thigh">
    <inertial>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <mass value="0.65" />
      <inertia ixx="0.00060515" iyy="0.00060515" izz="0.0003328" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <box size="0.066 0.046 0.125" />
      </geometry>
      <material name="orange" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.032" length="0.09" />
      </geometry>
    </collision>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh" />
    <child link="RR_calf" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0.1" upper="2.3" effort="2.7" velocity="30" />
    <dynamics damping="0.08" friction="0" />
  </joint>
  <link name="RR_calf">
    <inertial>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <mass value="0.45" />
      <inertia ixx="0.0002382" iyy="0.0002382" izz="0.0001089" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.045" rpy="0 0 0" />
      <geometry>
        <box size="0.038 0.036 0.1" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.035" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.022" length="0.07" />
      </geometry>
    </collision>
  </link>
  <joint name="RR_foot_joint" type="fixed">
    <parent link="RR_calf" />
    <child link="RR_foot" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
  </joint>
  <link name="RR_foot">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.15" />
      <inertia ixx="3.456e-05" iyy="3.456e-05" izz="3.456e-05" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <visual>
      <origin xyz="0.004 0 -0.002" rpy="0 -0.5 0" />
      <geometry>
        <box size="0.046 0.044 0.036" />
      </geometry>
      <material name="white" />
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.024" />
      </geometry>
    </collision>
  </link>
</robot>
