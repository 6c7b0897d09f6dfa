"""From an address to its servers, against an HTTPS server and a DNS server on loopback."""

import os
import socket
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dns.resolver
import pytest

from mailsort.admin.setup import autoconfig, discovery
from mailsort.admin.setup.discovery import Found
from mailsort.admin.setup.providers import Server
from tests.support.imap_servers import certificate
from tests.support.name_server import name_server

ANA = "ana@example.org"
SUBDOMAIN = "autoconfig.example.org/mail/config-v1.1.xml"
WELL_KNOWN = "example.org/.well-known/autoconfig/mail/config-v1.1.xml"


def entry(host, port, security, kind="imap", login="%EMAILADDRESS%"):
    tag = "outgoingServer" if kind == "smtp" else "incomingServer"
    return (
        f'<{tag} type="{kind}"><hostname>{host}</hostname><port>{port}</port>'
        f"<socketType>{security}</socketType><username>{login}</username></{tag}>"
    )


def document(*entries):
    return f"<clientConfig><emailProvider>{''.join(entries)}</emailProvider></clientConfig>"


GOOD = document(entry("imap.example.org", 993, "SSL"))


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.headers["Host"] + self.path)
        is_redirect = isinstance(page, str) and page.startswith("http")
        self.send_response(302 if is_redirect else 200 if page else 404)
        if is_redirect:
            self.send_header("Location", page)
        self.end_headers()
        with suppress(OSError):
            for piece in page() if callable(page) else [page or ""]:
                self.wfile.write(piece.encode())


@pytest.fixture(autouse=True)
def names(monkeypatch):
    with name_server() as server:
        resolver = dns.resolver.Resolver(configure=False)
        resolver.nameservers, resolver.port = ["127.0.0.1"], server.port
        monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
        yield server


@pytest.fixture(autouse=True)
def web(tmp_path, monkeypatch):
    """Every name leads to it."""
    cert, key = certificate(tmp_path, "DNS:example.org,DNS:autoconfig.example.org")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(cert))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.pages, server.ports = {}, []

        def look_up(host, port, *_):
            server.ports.append(port)
            return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", server.server_address)]

        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_large_provider_needs_no_look_up(web, names):
    gmail = discovery.find("ana@gmail.com").server
    assert (gmail.url, gmail.relay) == ("imaps://imap.gmail.com", "smtps://smtp.gmail.com")
    assert gmail.takes_plus and "app password" in gmail.advice
    assert discovery.find("ana@outlook.com").server.needs_token
    assert not discovery.find("ana@yahoo.com").server.takes_plus
    assert not web.ports and not names.asked


@pytest.mark.parametrize("place", [SUBDOMAIN, WELL_KNOWN])
def test_autoconfig_gives_the_best_secured_servers_and_the_login(web, place):
    web.pages[place] = document(
        entry("pop.example.org", 995, "SSL", "pop3"),
        entry("old.example.org", 143, "STARTTLS"),
        entry(" Mail.%EMAILDOMAIN%\n", 9993, "SSL", login="%EMAILLOCALPART%"),
        entry("out.example.org", 587, "STARTTLS", "smtp", "%EMAILLOCALPART%"),
    )
    wanted = Server("imaps://mail.example.org:9993", "smtp://out.example.org", "ana")
    assert discovery.find(ANA) == Found(wanted)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(document(entry("imap.example.org", 143, "plain")), id="in clear"),
        pytest.param(document(entry("imap.example.org@other.example", 993, "SSL")), id="host"),
        pytest.param(document(entry("imap.example.org", "many", "SSL")), id="port"),
        pytest.param(f'<!DOCTYPE a [<!ENTITY b "c">]>{GOOD}', id="entities"),
        pytest.param(f'<?xml version="1.0" encoding="nonsense"?>{GOOD}', id="encoding"),
        pytest.param(GOOD + " " * 2**17, id="large"),
        pytest.param("<html><p>Welcome", id="a web page"),
    ],
)
def test_an_unusable_autoconfig_counts_as_none(web, page):
    web.pages[SUBDOMAIN] = page
    assert discovery.find(ANA) is None


def test_autoconfig_needs_a_trusted_certificate(web, monkeypatch):
    web.pages[SUBDOMAIN] = GOOD
    monkeypatch.delenv("SSL_CERT_FILE")
    assert discovery.find(ANA) is None


def test_a_redirect_is_followed_only_to_https(web):
    web.pages |= {SUBDOMAIN: "https://example.org/moved", "example.org/moved": GOOD}
    assert discovery.find(ANA).server.host == "imap.example.org"
    web.pages[SUBDOMAIN] = "http://example.org/moved"
    assert discovery.find(ANA) is None and set(web.ports) == {443}


def test_a_server_that_trickles_is_not_waited_for(web, monkeypatch):
    def trickle():
        yield GOOD
        for _ in range(50):
            time.sleep(0.1)
            yield " "

    monkeypatch.setattr(autoconfig, "SECONDS", 0.5)
    web.pages[SUBDOMAIN] = trickle
    assert discovery.find(ANA) is None


def test_srv_records_go_by_priority_and_a_dot_means_not_offered(names):
    names.records = {
        "SRV _imaps._tcp.example.org": ["0 0 0 ."],
        "SRV _imap._tcp.example.org": ["20 9 143 b.example.org.", "10 1 143 a.example.org."],
        "SRV _submissions._tcp.example.org": ["0 1 465 out.example.org."],
    }
    assert discovery.find(ANA) == Found(Server("imap://a.example.org", "smtps://out.example.org"))


@pytest.mark.parametrize("service", ["imaps", "submission"])
def test_an_srv_target_outside_the_domain_is_doubtful(names, service):
    names.records["SRV _imaps._tcp.example.org"] = ["0 1 993 imap.example.org."]
    names.records[f"SRV _{service}._tcp.example.org"] = ["0 1 993 notexample.org."]
    assert discovery.find(ANA).is_doubtful


def test_the_first_mx_tells_a_domain_that_a_large_provider_hosts(names):
    names.records["MX xn--bcher-kva.example"] = ["1 ASPMX.L.GOOGLE.COM.", "9 mx.example.org."]
    assert discovery.find("ana@bücher.example") == discovery.find("ana@gmail.com")
    names.records["MX example.org"] = ["9 aspmx.l.google.com.", "1 mx.notgoogle.com."]
    assert discovery.find(ANA) is None
