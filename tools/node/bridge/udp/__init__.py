"""The plain form: one datagram is one message, and has one answer. It needs no extra."""
