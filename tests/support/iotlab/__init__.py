"""A stand-in for FIT IoT-LAB on loopback: its REST API, a front end and nodes' serial ports.

Every host name ends in .invalid, and only Fence can resolve one.
"""
