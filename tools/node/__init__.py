"""A node on Linux: the C engine on libsodium, with UDP sockets and the system's clock."""
