"""A control: a milter that stamps every message for INBOX, to show what the wiring alone costs."""

import os
import socketserver
import sys

from mailsort.hooks import milter_protocol as protocol
from mailsort.mail import wire

STAMP = protocol.add_header(wire.STAMP_HEADER, "ana@example.org//file//INBOX//INBOX//INBOX//")


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        conversation = protocol.Conversation()
        while data := self.request.recv(2**18):
            for event in conversation.receive(data):
                self.request.sendall(
                    event if isinstance(event, bytes) else STAMP + protocol.CONTINUE
                )


if __name__ == "__main__":
    with socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler) as server:
        os.chmod(sys.argv[1], 0o660)
        print("INFO ready", file=sys.stderr, flush=True)
        server.serve_forever()
