"""CoAP through the network: each end speaks it locally, and whole requests and responses cross."""
