<?xml version="1.0"?>
<!-- The simulated cell: a six-joint arm with a UR5e's published link lengths and masses, a sponge
     on a holder, and a table whose top is at z = 0. The nodes, MuJoCo and RViz all read this. -->
<robot name="wiping_arm">
  <mujoco><compiler fusestatic="false" discardvisual="false"/></mujoco>
  <material name="metal"><color rgba="0.7 0.75 0.8 1"/></material>
  <material name="sponge"><color rgba="0.95 0.8 0.2 1"/></material>
  <material name="wood"><color rgba="0.6 0.45 0.3 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.075" length="0.1"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="table">
    <visual>
      <origin xyz="0 0 -0.02"/>
      <geometry><box size="0.5 0.7 0.04"/></geometry>
      <material name="wood"/>
    </visual>
    <collision name="table">
      <origin xyz="0 0 -0.02"/>
      <geometry><box size="0.5 0.7 0.04"/></geometry>
    </collision>
  </link>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="3.761"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.007" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="-0.2125 0 0.11"/>
      <mass value="8.058"/>
      <inertia ixx="0.015" iyy="0.13" izz="0.13" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.2125 0 0.11" rpy="0 1.5707963267949 0"/>
      <geometry><cylinder radius="0.05" length="0.425"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="-0.24 0 0.02"/>
      <mass value="2.846"/>
      <inertia ixx="0.004" iyy="0.04" izz="0.04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.1961 0 0.02" rpy="0 1.5707963267949 0"/>
      <geometry><cylinder radius="0.04" length="0.3922"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="wrist_1">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.37"/>
      <inertia ixx="0.003" iyy="0.003" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.02"/>
      <geometry><cylinder radius="0.04" length="0.13"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="wrist_2">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.3"/>
      <inertia ixx="0.003" iyy="0.003" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.01"/>
      <geometry><cylinder radius="0.04" length="0.12"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="flange">
    <inertial>
      <origin xyz="0 0 -0.02"/>
      <mass value="0.365"/>
      <inertia ixx="0.0003" iyy="0.0003" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.03"/>
      <geometry><cylinder radius="0.04" length="0.06"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <link name="tool">
    <inertial>
      <origin xyz="0 0 -0.06"/>
      <mass value="0.4"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.065"/>
      <geometry><cylinder radius="0.02" length="0.07"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03"/>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="sponge"/>
    </visual>
    <collision name="sponge">
      <origin xyz="0 0 -0.03"/>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
    <collision name="holder">
      <origin xyz="0 0 -0.03"/>
      <geometry><sphere radius="0.024"/></geometry>
    </collision>
  </link>

  <joint name="table_mount" type="fixed">
    <parent link="base_link"/>
    <child link="table"/>
    <origin xyz="0.5 0 0" rpy="0 0 0"/>
  </joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.1625" rpy="0 0 3.14159265358979"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="150" velocity="3.14"/>
  </joint>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0" rpy="1.5707963267949 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="150" velocity="3.14"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="150" velocity="3.14"/>
  </joint>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm"/>
    <child link="wrist_1"/>
    <origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3.14"/>
  </joint>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1"/>
    <child link="wrist_2"/>
    <origin xyz="0 -0.0997 0" rpy="1.5707963267949 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3.14"/>
  </joint>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2"/>
    <child link="flange"/>
    <origin xyz="0 0.0996 0" rpy="-1.5707963267949 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3.14"/>
  </joint>
  <joint name="tool_mount" type="fixed">
    <parent link="flange"/>
    <child link="tool"/>
    <origin xyz="0 0 0.1" rpy="0 0 0"/>
  </joint>
</robot>
