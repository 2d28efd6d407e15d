# Whether a node's input can be trusted. Act on an answer only when the code is OK.

# No reading yet.
uint8 WAITING=0
uint8 OK=1
# An input has gone silent.
uint8 STALE=2
# Samples arrive, but cannot be used.
uint8 INVALID=3

uint8 code
# The cause in words. Empty when the code is OK.
string reason
