"""Stands between mailsort and an IMAP server: to see its commands, and to spoil one of them."""

import re
import select
import socket
import socketserver
import threading
from contextlib import suppress

from tests.support.daemon import free_port

_COMMAND = re.compile(rb"([A-Z]+\d+|idle) ([A-Z].*)\r\n")


class Proxy(socketserver.ThreadingTCPServer):
    """`meddle` is called with each command, before the server gets it. It may return:

    "before"   to hang up instead;
    "after"    to hang up once the server has done it, and pass on no answer;
    "NO ..."   to answer so, in the server's place;
    "* BYE..." to say so, and hang up;
    bytes      to pass that command on instead.

    `rewrite` gets what the server sends, and returns what mailsort gets. `own` is each session's.
    """

    daemon_threads = allow_reuse_address = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", free_port()), _Session)
        self.target, self.url = target, f"imap://127.0.0.1:{self.server_address[1]}"
        self.meddle = lambda command: None
        self.rewrite, self.own = lambda data: data, threading.local()
        self.commands, self.received = [], bytearray()
        self.sessions, self.most_sessions = set(), 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def count(self, data):
        self.received += data

    def sent(self, pattern):
        return [command for command in self.commands if re.match(pattern, command)]

    def once(self, pattern, answer):
        """At the next such command. `answer` may be a function, which returns the answer."""

        def meddle(command):
            if re.match(pattern, command):
                self.meddle = lambda command: None
                return answer() if callable(answer) else answer
            return None

        self.meddle = meddle

    def hang_up(self):
        for client in list(self.sessions):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.shutdown()
        self.hang_up()
        self.server_close()


class _Session(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        proxy.sessions.add(client)
        proxy.most_sessions = max(proxy.most_sessions, len(proxy.sessions))
        try:
            with suppress(OSError), socket.create_connection(("127.0.0.1", proxy.target)) as server:
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while self._pass_on(select.select([client, server], [], [])[0][0], server):
                    pass
        finally:
            proxy.sessions.discard(client)

    def _pass_on(self, ready, server):
        """Returns whether the session goes on. mailsort sends one command at a time."""
        proxy, client, data = self.server, self.request, ready.recv(2**20)
        if ready is server:
            proxy.count(data)
            client.sendall(proxy.rewrite(data))
            return data
        answer = None
        if found := _COMMAND.fullmatch(data):
            tag, command = found[1], found[2].decode()
            proxy.commands.append(command)
            answer = proxy.meddle(command)
            if command == "LOGOUT":
                proxy.sessions.discard(client)
        if isinstance(answer, bytes):
            data, answer = tag + b" " + answer + b"\r\n", None
        if answer in (None, "after"):
            server.sendall(data)
        if answer == "after":
            with server.makefile("rb") as lines:
                next(line for line in lines if line.startswith((tag, b"+")))
        elif answer and answer.startswith("* BYE"):
            client.sendall(f"{answer}\r\n".encode())
            return False
        elif answer not in (None, "before"):
            client.sendall(tag + f" {answer}\r\n".encode())
        return data and answer not in ("before", "after")
