# One point of a learned path. Arrays run x, y, z, then about x, y, z, in the path's frame.

# Seconds from the start, at the demonstrated pace.
float64 time
# Share of the path's length that lies behind, from 0 to 1.
float64 phase
geometry_msgs/Pose pose
# The spread to expect of a new demonstration: row-major 6 x 6, in m and rad.
float64[36] covariance
# N/m, then Nm/rad.
float64[6] stiffness
# Ns/m, then Nms/rad.
float64[6] damping
