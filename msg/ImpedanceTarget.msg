# What a Cartesian impedance controller should follow now.
# Everything is in the header's frame. Arrays run x, y, z, then about x, y, z.

std_msgs/Header header
geometry_msgs/Pose pose
geometry_msgs/Twist twist
# N/m, then Nm/rad.
float64[6] stiffness
# Ns/m, then Nms/rad.
float64[6] damping
# The force, in N, with which the tool should press on its surroundings.
geometry_msgs/Vector3 feed_forward
# Share of the path's length that lies behind, from 0 to 1.
float64 phase
# True once the motion has been told to stop.
bool holding
