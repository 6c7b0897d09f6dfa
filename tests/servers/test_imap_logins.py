"""Passwords, tokens and certificates, for IMAP servers and for relays."""

import base64
import hmac
import json
import ssl
import time
from contextlib import closing

import pytest
from aiosmtpd.smtp import AuthResult

from mailsort import endpoint
from mailsort.errors import Problem
from tests.support import imap_servers, mail
from tests.support.daemon import Sink, free_port
from tests.support.home import wait_until
from tests.support.imap_home import ImapHome
from tests.support.imap_servers import PASSWORD, by_version

pytestmark = pytest.mark.back_ends("dovecot")

LOGIN = "AUTHENTICATE|LOGIN"


def all_that_is_kept(home):
    paths = (path for path in (home.root / "state").rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in paths)


@pytest.fixture(scope="module")
def secure():
    """A Dovecot with STARTTLS, and with TLS on a port of its own."""

    def settings(server):
        server.cert, key = imap_servers.certificate(server.root)
        server.tls_port = free_port()
        files = by_version(
            f"ssl_cert = <{server.cert}\nssl_key = <{key}\n",
            f"ssl_server_cert_file = {server.cert}\nssl_server_key_file = {key}\n",
        )
        listener = f"  inet_listener imaps {{\n    port = {server.tls_port}\n  }}\n"
        return f"ssl = yes\n{files}service imap-login {{\n{listener}}}\n"

    with imap_servers.dovecot(settings) as server:
        yield server


def test_a_wrong_password_is_tried_once_until_it_is_corrected(ana, daemon, proxy):
    ana.home.password_file.write_text("not-the-s3cr3t\n")
    daemon.start(learning={"poll_seconds": 0.1})
    wait_until(lambda: "was refused" in daemon.log)
    daemon.stop()
    daemon.start()
    wait_until(lambda: daemon.log.count("was refused") == 2)
    done = ana.home.run("learn", mail.ANA)
    assert done.returncode == 1 and "Correct the password" in done.stderr
    assert len(proxy.sent(LOGIN)) == 1
    assert "Correct the password" in ana.home.run("doctor").stdout and len(proxy.sent(LOGIN)) == 2
    kept = all_that_is_kept(ana.home)

    raw = ana.arrive(mail.of_kind("invoice"))
    ana.home.password_file.write_text(f"{PASSWORD}\r\n")
    wait_until(lambda: ana.where(raw) == ["Invoices"])
    assert b"s3cr3t" not in kept + all_that_is_kept(ana.home) + daemon.log.encode()


@pytest.mark.parametrize(
    "answer", ["NO LOGIN failed.", "NO Too many login failures, try again later", "NO Go away"]
)
def test_a_refusal_without_a_code_is_not_tried_again_either(home, proxy, answer):
    proxy.once(LOGIN, answer)
    for _ in range(2):
        with pytest.raises(Problem, match="was refused"):
            home.box().learn()
    assert len(proxy.sent(LOGIN)) == 1


@pytest.mark.parametrize(
    ("typed", "said", "logins"),
    [(b"", "No password", 0), (b"\n", "No password", 0), (b"wrong\n", "Correct the password", 1)],
)
def test_evaluate_says_what_is_wrong_with_a_password(home, proxy, typed, said, logins):
    url = proxy.url.replace("//", "//ana@")
    done = home.run("evaluate", url, input=typed, start_new_session=True)
    assert done.returncode == 1 and said in done.stderr and "Traceback" not in done.stderr
    assert len(proxy.sent(LOGIN)) == logins


def test_tls_to_a_port_without_it_is_explained(home):
    home.account(server=home.server.url.replace("imap:", "imaps:"))
    with pytest.raises(OSError, match="try imap://"):
        home.box().learn()


def test_a_lasting_fault_is_logged_once(ana, daemon, proxy):
    def meddle(command):
        return f"NO [SERVERBUG] Failed at {time.time()}" if command.startswith("EXAMINE") else None

    proxy.meddle = meddle
    daemon.start()
    wait_until(lambda: len(proxy.sent("EXAMINE")) >= 3)
    assert daemon.log.count("not connected") == 1


def test_the_password_is_in_no_log_at_any_level(ana, caplog):
    caplog.set_level("DEBUG")
    ana.learn()
    as_sent = base64.b64encode(f"\0{ana.login}\0{PASSWORD}".encode()).decode()
    assert caplog.text and PASSWORD not in caplog.text and as_sent not in caplog.text
    assert "INBOX" not in caplog.text


@pytest.mark.parametrize("as_list", [False, True])
def test_a_password_can_come_from_a_program(home, as_list):
    command = ["cat", str(home.password_file)]
    home.account(password_file=None, password_command=command if as_list else " ".join(command))
    assert home.run("learn", mail.ANA).returncode == 0
    home.account(password_command="echo s3cr3t; echo s3cr3t >&2; exit 3")
    done = home.run("learn", mail.ANA)
    assert "password_command ended with status 3" in done.stderr and "s3cr3t" not in done.stderr


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_a_certificate_is_verified_before_any_login(secure, tmp_path, scheme):
    port = secure.tls_port if scheme == "imaps" else secure.port
    with closing(ImapHome(tmp_path, secure)) as home:
        ana = home.box()
        for host, issuer in (
            ("127.0.0.1", imap_servers.certificate(tmp_path)[0]),
            ("localhost", secure.cert),  # the right issuer, and another name
        ):
            home.account(server=f"{scheme}://{host}:{port}", ca_file=str(issuer))
            with pytest.raises(Problem, match="is not trusted"):
                ana.learn()
        home.account(server=f"imaps://127.0.0.1:{secure.tls_port}", ca_file=None)
        with pytest.raises(Problem, match="is not trusted"):
            ana.learn()
        assert secure.log.count(f"user=<{ana.login}>") == 1  # the test's own client
        home.account(server=f"{scheme}://127.0.0.1:{port}", ca_file=str(secure.cert))
        assert ana.fill().learn().where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
        logins = [line for line in secure.log.splitlines() if f"user=<{ana.login}>" in line]
        assert all("TLS" in line for line in logins[1:])


@pytest.mark.back_ends("secure")
def test_the_daemon_hears_of_new_mail_through_tls(secure, ana, daemon):
    ana.home.account(server=f"imaps://127.0.0.1:{secure.tls_port}", ca_file=str(secure.cert))
    daemon.start(learning={"poll_seconds": 600})
    for _ in range(2):
        raw = ana.arrive(mail.of_kind("invoice"))
        wait_until(lambda raw=raw: ana.where(raw) == ["Invoices"])
    assert "not connected" not in daemon.log


def test_beyond_loopback_no_password_is_sent_without_starttls(home, proxy, monkeypatch):
    monkeypatch.setattr(endpoint, "is_loopback", lambda host: False)
    with pytest.raises(Problem, match="offers no STARTTLS"):
        home.box().learn()
    assert not proxy.sent(LOGIN)


def test_a_token_logs_in_by_xoauth2(tmp_path):
    """Dovecot checks a JSON Web Token by itself, with a key that it shares with the issuer."""
    key = b"k" * 32

    def settings(server):
        (keys := server.root / "keys/default/HS256").mkdir(parents=True)
        (keys / "default").write_bytes(base64.b64encode(key))
        own = server.root / "oauth2.conf"
        own.write_text(
            "introspection_mode = local\nusername_attribute = sub\n"
            f"local_validation_key_dict = fs:posix:prefix={server.root}/keys/\n"
        )
        return "auth_mechanisms = plain xoauth2\n" + by_version(
            f"passdb {{\n  driver = oauth2\n  mechanisms = xoauth2\n  args = {own}\n}}\n",
            "oauth2 {\n  introspection_mode = local\n  username_attribute = sub\n"
            "  oauth2_local_validation {\n    dict fs {\n      fs posix {\n"
            f"        prefix = {server.root}/keys/\n      }}\n    }}\n  }}\n}}\n",
        )

    def token(login, key):
        def encoded(raw):
            return base64.urlsafe_b64encode(raw).rstrip(b"=")

        now = int(time.time())
        claims = {"sub": login, "iat": now - 60, "nbf": now - 60, "exp": now + 3600}
        parts = ({"alg": "HS256", "typ": "JWT"}, claims)
        signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + encoded(hmac.digest(key, signed, "sha256"))).decode()

    with imap_servers.dovecot(settings) as server, closing(ImapHome(tmp_path, server)) as home:
        ana = home.box(password_file=None, token_command=["cat", str(home.password_file)])
        home.password_file.write_text(token(ana.login, key))
        assert ana.fill().learn().where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
        assert "method=XOAUTH2" in server.log
        home.password_file.write_text(token(ana.login, b"another key"))
        with pytest.raises(Problem, match="Correct the token"):
            ana.learn()


@pytest.mark.back_ends("secure")
@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("scheme", "whose"), [("smtp", "forward"), ("smtps", "account")])
def test_a_forward_goes_through_a_relay_with_tls_and_a_login(ana, tmp_path, scheme, whose):
    def authenticate(server, session, envelope, mechanism, data):
        tries.append(data.login.decode())
        return AuthResult(success=data.password.decode() == accepted, handled=False)

    def use(ca_file):
        url = f"{scheme}://127.0.0.1:{sink.port}"
        if whose == "account":
            ana.home.account(relay=url, ca_file=str(ca_file))
        else:
            own = {"login": ana.login, "password_file": str(ana.home.password_file)}
            ana.home.configure(forward={"relay": url, "ca_file": str(ca_file), **own})

    tries, accepted = [], "something else"
    cert, key = ana.home.server.cert, ana.home.server.root / "key.pem"
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(cert, key)
    tls = {"tls_context": context, "require_starttls": True}
    if scheme == "smtps":
        tls = {"ssl_context": context, "auth_require_tls": False}
    sink = Sink(authenticator=authenticate, **tls).start()
    try:
        ana.tell("forward Invoices: books@remote.example")
        if whose == "forward":  # an account has one ca_file, for both of its servers
            use(imap_servers.certificate(tmp_path)[0])
            assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"] and not tries
        use(cert)
        ana.deliver(mail.of_kind("invoice"))
        ana.learn()
        assert tries == [ana.login] and not sink.mail
        accepted = PASSWORD
        assert f"takes {ana.login}" in ana.home.run("doctor").stdout
        ana.learn()
        assert [sent.mail_from for sent in sink.mail] == [mail.ANA] * (1 + (whose == "forward"))
    finally:
        sink.stop()
