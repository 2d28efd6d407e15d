# The simulated cell of `mixture demo` and sim.launch.py.
/**:
  ros__parameters:
    # The sponge and its holder, and the sensor's offset, as `mixture payload` finds them.
    payload_mass_kg: 0.4
    payload_com_m: [0.0, 0.0, -0.06]
    wrench_bias: [0.6, -0.4, 0.9, 0.02, -0.03, 0.01]

anomaly_monitor:
  ros__parameters:
    # The arm is so soft that a high table adds only a few newtons, too few for the default budget.
    false_alarms_per_hour: 0.5

gmr_trajectory:
  ros__parameters:
    min_stiffness: [300.0, 20.0]
    max_stiffness: [3000.0, 120.0]
    max_stiffness_rate: [8000.0, 400.0]
    inertia: [6.0, 0.1]
    max_spring_load: [8.0, 4.0]
    max_start_offset: [0.3, 0.8]
    feed_forward: true
