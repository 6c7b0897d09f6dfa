"""A control: a milter that gives every message the same ticket, to show what the wiring costs."""

import os
import socketserver
import sys
from pathlib import Path

from mailsort import config
from mailsort.hooks import milter_protocol as protocol
from mailsort.mail import wire
from mailsort.state import tickets

CONFIG = config.load(Path(sys.argv[1]))
TICKET = tickets.issue(CONFIG, "ana@example.org//file//INBOX//INBOX//INBOX//")
HEADER = protocol.add_header(wire.TICKET_HEADER, TICKET)


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        conversation = protocol.Conversation()
        while data := self.request.recv(2**18):
            for event in conversation.receive(data):
                self.request.sendall(
                    event if isinstance(event, bytes) else HEADER + protocol.CONTINUE
                )


if __name__ == "__main__":
    with socketserver.ThreadingUnixStreamServer(str(CONFIG.milter.socket_path), Handler) as server:
        os.chmod(CONFIG.milter.socket_path, 0o660)
        print("INFO ready", file=sys.stderr, flush=True)
        server.serve_forever()
