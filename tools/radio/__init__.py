"""A model of one 802.15.4 channel, for the simulator and for RIOT native nodes."""
