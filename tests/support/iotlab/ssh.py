"""A front end's SSH server, with port forwarding and SFTP."""

import socket

import asyncssh

from .rest import USER


class FrontEnd:
    def __init__(self, fence, home):
        self._fence, self._home = fence, home
        self.host_key = asyncssh.generate_private_key("ssh-ed25519")
        self.user_key = asyncssh.generate_private_key("ssh-ed25519")
        self.connections = []

    async def listen(self):
        self._server = await asyncssh.listen(
            sock=socket.create_server(("127.0.0.1", 0)),
            server_factory=lambda: _Session(self, self._fence),
            server_host_keys=[self.host_key],
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=self._home),
            config=None,
            gss_host=None,
        )
        return self._server.get_port()

    def drop(self):
        for connection in self.connections:
            connection.abort()

    def close(self):
        self._server.close()
        self.drop()


class _Session(asyncssh.SSHServer):
    def __init__(self, front_end, fence):
        self._front_end, self._fence = front_end, fence

    def connection_made(self, connection):
        self._front_end.connections.append(connection)

    def public_key_auth_supported(self):
        return True

    def validate_public_key(self, user, key):
        return user == USER and key.public_data == self._front_end.user_key.public_data

    def connection_requested(self, host, port, *_):
        return (host, port) in self._fence.ports
