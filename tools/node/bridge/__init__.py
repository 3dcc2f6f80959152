"""Joins a node to CoAP, MQTT, HTTP and Prometheus. Those need the extra `bridge`."""
