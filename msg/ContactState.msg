# What the tool is doing, given the readings up to the stamp.

std_msgs/Header header
InputStatus status
string[] names
# One for each name. All equal unless the status is OK.
float64[] probabilities
# The likeliest name, or "unknown".
string state
# Seconds since the state last changed.
float64 time_in_state
