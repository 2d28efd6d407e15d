# How surprising the reading at the stamp is, given those before it.
# A run is known to be normal only when the status is OK and anomalous is false.

std_msgs/Header header
InputStatus status
bool anomalous
# An alarm starts when the score passes the threshold. Both are in standard deviations.
float64 score
float64 threshold
# What raised the alarm, in words.
string reason
string[] features
# Each feature's share of the score, from 0 to 1.
float64[] shares
