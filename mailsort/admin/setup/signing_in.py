"""Ask for a server and a password until the login works. Nothing here writes a file.

A secret goes only to a server that the user has typed or confirmed.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mailsort import credentials, endpoint, mailbox
from mailsort.admin.setup import dialogue, discovery, providers, typed
from mailsort.admin.setup.providers import Server
from mailsort.config import Credentials, ImapAccount, Program
from mailsort.errors import Problem
from mailsort.state.refusals import LoginRefused

_MOST_REFUSALS = 3  # providers lock an account after a few more


class Secret(NamedTuple):
    value: str
    is_saved: bool = False  # the config already leads to it
    token_command: Program = ""


class Login(NamedTuple):
    server: Server
    secret: Secret
    ca_file: str


def sign_in(
    address: str, known: ImapAccount | None, url: str | None, password_file: Path | None
) -> Login:
    """`known` is the account as an earlier run has left it."""
    secret = _from_file(password_file) if password_file else _saved(known)
    server = _first_server(address, known, url)
    if server.advice and not secret:
        dialogue.say("", server.advice)
    refusals = 0
    while True:
        secret = secret or _ask_for_secret(server, known)
        login = Login(server, secret, _ca_file(server, known))
        try:
            _try(address, login)
        except LoginRefused as refusal:
            refusals += 1
            is_theirs = password_file or (known and known.password_command)
            if is_theirs or refusals == _MOST_REFUSALS:
                raise Problem(f"{refusal} {_hint(server)}") from None
            dialogue.say(str(refusal), _hint(server))
            secret = None
        except (Problem, OSError) as error:
            trouble = f"{str(error).rstrip('.')}."
            if not dialogue.is_attended():
                raise Problem(f"{trouble} To name another server, pass --server.") from None
            dialogue.say(f"The server cannot be used. {trouble}")
            server = _ask_for_server(address, server)
        else:
            dialogue.say(f"Logged in at {server.host}.")
            return login


def _first_server(address: str, known: ImapAccount | None, url: str | None) -> Server:
    earlier = None
    if known:
        usual = _named(address, typed.Server(known.server, known.login), None)
        earlier = replace(usual, relay=known.relay)
    if url is not None:
        return _named(address, typed.server(url), earlier)
    return earlier or _confirmed(address)


def _confirmed(address: str) -> Server:
    domain = discovery.domain_of(address)
    dialogue.say(f"Looking for the mail server of {domain}.")
    if not (found := discovery.find(address)):
        dialogue.say("None was found. Your provider's help pages name it, as does your mail app.")
        return _ask_for_server(address, None)
    server = found.server
    dialogue.say("", f"  Your mail:  {server.url}")
    if server.relay:
        dialogue.say(f"  Forwards:   {server.relay}")
    if server.login:
        dialogue.say(f"  Login:      {server.login}")
    dialogue.say("")
    if found.is_doubtful:
        dialogue.say(f"That is outside {domain}. Go on only if you know it as your provider.")
    default = "no" if found.is_doubtful else "yes"
    if dialogue.ask("Log in there? (yes/no)", typed.is_yes, default):
        return server
    return _ask_for_server(address, None)


def _ask_for_server(address: str, earlier: Server | None) -> Server:
    answer = dialogue.ask("IMAP server", typed.server, earlier.url if earlier else "")
    return _named(address, answer, earlier)


def _named(address: str, answer: typed.Server, earlier: Server | None) -> Server:
    """Another host does not inherit the relay, which would get the new host's password."""
    server = providers.by_url(answer.url, discovery.domain_of(address)) or Server(answer.url)
    if earlier and earlier.host == server.host:
        server = replace(server, relay=earlier.relay)
    return replace(server, login=answer.login or (earlier.login if earlier else ""))


def _from_file(path: Path) -> Secret:
    return Secret(credentials.secret(Credentials(password_file=str(path))))


def _saved(known: ImapAccount | None) -> Secret | None:
    if not known:
        return None
    try:
        return Secret(credentials.secret(known), True, known.token_command)
    except Problem as problem:
        if known.password_command:
            raise
        dialogue.say(str(problem))
        return None


def _ask_for_secret(server: Server, known: ImapAccount | None) -> Secret:
    if server.needs_token or (known and known.token_command):
        return dialogue.ask("Command that prints a token", _token)
    return Secret(dialogue.password(f"Password at {server.host}"))


def _token(answer: str) -> Secret:
    command = typed.command(answer)
    return Secret(credentials.secret(Credentials(token_command=command)), token_command=command)


def _ca_file(server: Server, known: ImapAccount | None) -> str:
    """$SSL_CERT_FILE goes into the config, since the service does not get the shell's variables."""
    if known and known.ca_file:
        return known.ca_file
    place, named = endpoint.parse("server", server.url, "imap"), os.environ.get("SSL_CERT_FILE", "")
    has_tls = place.is_tls or place.needs_starttls("")
    return os.path.abspath(named) if has_tls and os.path.isfile(named) else ""


def _try(address: str, login: Login) -> None:
    server, secret = login.server, login.secret
    settings = Credentials(token_command=secret.token_command, ca_file=login.ca_file)
    mailbox.try_login(server.url, server.login or address, secret.value, settings)


def _hint(server: Server) -> str:
    if server.advice:
        return server.advice
    with_login = server.url.replace("://", "://LOGIN@")
    return (
        "Some providers need an app password."
        f" If your login is not your address, pass --server {with_login}"
    )
