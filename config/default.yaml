# Every parameter, at its default. Uncomment only what you change: a value set here
# outranks the robot's preset. Relative paths start at this file's folder.

/**:
  ros__parameters:
    ## A driver's preset, which sets other defaults. One of none, ur, franka, kuka, ros2_control,
    ## gazebo.
    robot: none
    ## Readings a second, in stamp time. From 1 to 1000.
    # rate_hz: 50.0
    ## The WrenchStamped topic.
    # wrench_topic: wrench
    ## The JointState topic.
    # joint_states_topic: joint_states
    ## A PoseStamped topic to take the tool's motion from instead.
    # pose_topic: ''
    ## The latched URDF topic.
    # robot_description_topic: robot_description
    ## A URDF file to use instead of that topic.
    # urdf: ''
    ## The frame of poses. Empty: the model's, or the URDF's root.
    # base_frame: ''
    ## The tool's link. Empty: the model's, or the wrench's frame.
    # tool_frame: ''
    ## Live only. arrival restamps samples, for drivers whose stamps are zero or disagree. One of
    ## header, arrival.
    # stamps: header
    ## Silence is reported within this time, or three input periods. From 0.02 to 5.
    # timeout_s: 0.1
    ## -1 if the driver reports the force that the robot applies. One of 1, -1.
    # wrench_sign: 1
    ## What a wrench of six exact zeros is. One of reading, missing.
    # exact_zeros: reading
    ## The sensor's range. An axis that reaches it is saturated. From 1 to 1e+06.
    # force_limit_n: 500.0
    ## The same, for torque. From 0.01 to 1e+06.
    # torque_limit_nm: 100.0
    ## A noisy wrench that repeats this long is frozen. 0: never. From 0 to 60.
    # frozen_after_s: 0.25
    ## Mass past the sensor that the driver has not subtracted. From -200 to 200.
    # payload_mass_kg: 0.0
    ## That mass's centre, in the wrench's frame. From -5 to 5.
    # payload_com_m: [0.0, 0.0, 0.0]
    ## Subtracted from the wrench until a tare replaces it. From -10000 to 10000.
    # wrench_bias: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    ## Tare on the first half second. Only if the tool always starts untouched.
    # tare_on_start: false
    ## Bags only. A String topic of each moment's true state.
    # label_topic: ''
    ## Tables only. Renamed or scaled columns, such as 'x = tcp_x * 0.001'.
    # columns: []
    ## Standard deviation of the force in free space, drift included. From 0.001 to 100.
    # force_noise_n: 0.6
    ## The force of a light touch. Contact begins near half of it. From 0.01 to 1000.
    # contact_force_n: 4.0

contact_tracker:
  ros__parameters:
    ## A contact model. Empty: the physical figures alone.
    model: ''
    ## The speed of a slow slide. Sliding begins near half of it. From 0.0001 to 5.
    # sliding_speed_m_s: 0.016
    ## Standard deviation of a resting tool's speed. From 1e-06 to 1.
    # speed_noise_m_s: 0.003
    ## The state is unknown unless its probability is above this. From 0 to 1.
    # min_probability: 0.4
    ## Training only. Empty: chosen by cross-validation.
    # features: []

anomaly_monitor:
  ros__parameters:
    ## An anomaly model. Required.
    model: ''
    ## The budget that sets the thresholds. From 0.0001 to 1000.
    # false_alarms_per_hour: 0.1
    ## An alarm ends once the score has been low for this long. From 0 to 600.
    # clear_after_s: 0.5
    ## Keep an alarm until ~/reset is called.
    # latch: false
    ## Training only. Empty: the wrench and tool velocity.
    # features: []

gmr_trajectory:
  ros__parameters:
    ## A trajectory model. Required.
    model: ''
    ## N/m and Nm/rad where demonstrations varied, and in a hold. From 0.01 to 100000.
    # min_stiffness: [150.0, 10.0]
    ## N/m and Nm/rad where they agreed. From 0.01 to 100000.
    # max_stiffness: [900.0, 50.0]
    ## The deviation, in m and rad, at which stiffness is midway. From 1e-05 to 9.
    # half_stiff_spread: [0.01, 0.05]
    ## The kg and kg m² that damping is matched to. From 1e-05 to 1000.
    # inertia: [2.0, 0.02]
    ## 1 is critical damping. From 0.05 to 10.
    # damping_ratio: 1.0
    ## m/s and rad/s. From 0.001 to 10.
    # max_speed: [0.25, 1.0]
    ## m/s² and rad/s². A stop brakes at this rate. From 0.01 to 100.
    # max_acceleration: [2.0, 8.0]
    ## N/m and Nm/rad a second. From 1 to 1e+06.
    # max_stiffness_rate: [2000.0, 120.0]
    ## N and Nm. The target waits for an arm that lags. From 0.01 to 1000.
    # max_spring_load: [20.0, 4.0]
    ## m and rad. A goal is refused further from the start. From 0 to 4.
    # max_start_offset: [0.15, 0.8]
    ## m and rad. An end pose is refused further from the learned one. From 0 to 4.
    # max_end_offset: [0.15, 0.8]
    ## m and rad. An arm held further off the path is blocked. From 0.001 to 4.
    # max_tracking_error: [0.08, 0.8]
    ## Publish the demonstrated pressing force, in contact.
    # feed_forward: false
    ## Its cap. From 0 to 500.
    # max_feed_forward_n: 15.0
    ## Whether alarms and silence stop a motion. auto obeys a monitor once it is heard. One of auto,
    ## obey, ignore.
    # monitor: auto
    ## The monitor's topic.
    # anomaly_topic: anomaly_monitor/anomaly
    ## The controller to command. One of none, crisp, fzi, mayr, admittance, joint_trajectory.
    # controller: none
    ## That controller's node name. Empty: its usual one.
    # controller_name: ''
    ## The axes that it takes stiffness and force in, if configured otherwise than usual. One of
    ## default, base, tool.
    # controller_axes: default
    ## The admittance controller's joints. Empty: from base to tool.
    # controller_joints: []
