"""Listening sockets, and systemd's notification socket."""

import errno
import os
import socket

from mailsort.config import Listener, host_and_port

BACKLOG = 512  # twice limits.CONNECTIONS, so that a burst waits and is answered


def connect(listener: Listener, timeout: float) -> socket.socket:
    if not listener.socket_path:
        return socket.create_connection(host_and_port("listen", listener.listen), timeout)
    client = socket.socket(socket.AF_UNIX)
    try:
        client.settimeout(timeout)
        client.connect(str(listener.socket_path))
    except OSError:
        client.close()
        raise
    return client


def bind(listener: Listener) -> socket.socket:
    """A socket file that a killed daemon left is replaced. One that answers is not."""
    if not (path := listener.socket_path):
        host, port = host_and_port("listen", listener.listen)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        server = socket.create_server((host, port), family=family, backlog=BACKLOG)
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    if path.is_socket():
        try:
            connect(listener, 1).close()
            raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))
        except ConnectionRefusedError:
            path.unlink()
    server = socket.create_server(str(path), family=socket.AF_UNIX, backlog=BACKLOG)
    path.chmod(int(listener.socket_mode, 8))
    return server


def tell_systemd(state: str) -> None:
    """sd_notify(3)."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # an abstract socket
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
        notifier.sendto(state.encode(), address)
