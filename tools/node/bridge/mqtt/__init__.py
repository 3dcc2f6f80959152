"""`--forward mqtt://`: a client that only publishes.

To publish each message once across a crash, QoS 2's state must be in the spool. paho, and all that
is built on it, keeps that state in memory, chooses the packet ids itself, and reports a message
that the broker has refused at QoS 2 as published. So the packets are framed here, and only their
properties and reason codes are paho's.
"""
