# A learned path, with its spread and stiffness.

std_msgs/Header header
ImpedancePoint[] points
