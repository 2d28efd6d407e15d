"""The ROS nodes: convert, step, publish. Only this package imports rclpy."""
