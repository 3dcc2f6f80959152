"""Experiments on FIT IoT-LAB. See docs/guides/iotlab.md.

This follows iotlabcli's source and the testbed's documentation. It has not yet run on the testbed.
"""
