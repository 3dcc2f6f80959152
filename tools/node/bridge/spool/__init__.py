"""A server stores each message before it acknowledges it, and hands it on until it is taken."""
