"""Connect to the server that takes a user's forwards: with TLS and a login, where it needs them."""

import smtplib
import socket
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mailsort import credentials
from mailsort.config import Config, Forward
from mailsort.state import accounts, refusals
from mailsort.state.accounts import User

_SECONDS = 30


@dataclass(frozen=True)
class Relay:
    settings: Forward
    state: Path  # the folder for its lock, and for the record of a refused login
    is_users_own: bool = False  # their provider's, which sends only mail that is from them

    @property
    def lock_path(self) -> Path:
        return self.state / "relay.lock"

    @property
    def guard(self) -> refusals.Guard:
        return refusals.Guard(self.state / "relay-refused.json", self.settings)

    @contextmanager
    def connected(self) -> Iterator[smtplib.SMTP]:
        """Raises an OSError or a Problem. No login is sent before the TLS that it needs is up."""
        settings, name = self.settings, socket.gethostname()
        host, port, is_tls = settings.relay_endpoint()
        client: smtplib.SMTP
        if is_tls:
            context = credentials.tls_context(settings.ca_file)
            client = smtplib.SMTP_SSL(host, port, name, timeout=_SECONDS, context=context)
        else:
            client = smtplib.SMTP(host, port, name, _SECONDS)
        try:
            if settings.needs_starttls:
                client.starttls(context=credentials.tls_context(settings.ca_file))
            if settings.login:
                with self.guard.attempt():
                    _log_in(client, settings)
            yield client
        finally:
            with suppress(OSError):
                client.quit()
            client.close()


def of(config: Config, user: User) -> Relay:
    """An account's own relay takes the account's login."""
    for account in config.account:
        if accounts.plain(account.address) != user.address:
            continue
        if account.relay:
            own = Forward(
                relay=account.relay,
                login=account.login or account.address,
                password_file=account.password_file,
                password_command=account.password_command,
                token_command=account.token_command,
                ca_file=account.ca_file,
            )
            return Relay(own, user.state, is_users_own=True)
        if config.forward.login.lower() == (account.login or account.address).lower():
            return Relay(config.forward, Path(config.state_dir), is_users_own=True)
    return Relay(config.forward, Path(config.state_dir))


def _log_in(client: smtplib.SMTP, relay: Forward) -> None:
    """smtplib's `login` would try a wrong password once in each mechanism, and in ASCII."""
    client.ehlo_or_helo_if_needed()
    secret, offered = credentials.secret(relay), client.esmtp_features.get("auth", "").upper()
    if relay.token_command:
        ways = {"XOAUTH2": [credentials.xoauth2(relay.login, secret), ""]}
    else:
        ways = {"PLAIN": [f"\0{relay.login}\0{secret}"]} if "PLAIN" in offered.split() else {}
        ways["LOGIN"] = [relay.login, secret]
    for mechanism, answers in ways.items():
        code, said = client.docmd("AUTH", mechanism)
        for answer in answers:
            if code == 334:  # RFC 4954 §4
                code, said = client.docmd(b64encode(answer.encode()).decode())
        if code not in (500, 502, 504):  # it offers a mechanism that it does not take
            break
    if code in (534, 535):
        raise refusals.LoginRefused(
            f"The login of {relay.login} at {relay.relay} was refused with {code}. Correct it."
        )
    if code != 235:
        raise smtplib.SMTPResponseException(code, said)
