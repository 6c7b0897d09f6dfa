"""A DNS server on loopback."""

import socketserver
import threading
from contextlib import contextmanager

import dns.message
import dns.rcode
import dns.rrset


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        packet, socket = self.request
        response = dns.message.make_response(query := dns.message.from_wire(packet))
        name, kind = query.question[0].name, query.question[0].rdtype.name
        self.server.asked.append(key := f"{kind} {str(name).rstrip('.')}")
        if records := self.server.records.get(key):
            response.answer.append(dns.rrset.from_text(name, 60, "IN", kind, *records))
        else:
            response.set_rcode(dns.rcode.NXDOMAIN)
        socket.sendto(response.to_wire(), self.client_address)


@contextmanager
def name_server():
    """Its `records` are like {"MX example.org": ["10 mx.example.org."]}."""
    with socketserver.UDPServer(("127.0.0.1", 0), _Handler) as server:
        server.records, server.asked, server.port = {}, [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
