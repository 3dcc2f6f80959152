"""A node on Linux: the C engine on Mbed TLS, with UDP sockets and the system's clock."""
