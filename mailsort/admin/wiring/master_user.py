"""Dovecot's master user for mailsort, who can log in as anyone, and from loopback alone.

The settings hold only a hash of the password, which is random and too long to guess.
"""

import hashlib
import secrets

from mailsort import credentials
from mailsort.admin.servers.doveconf import Section, quoted
from mailsort.admin.site import Site

_LOOPBACK = "127.0.0.0/8,::1/128"


def password(site: Site) -> str:
    """The one that is there, or else a new one. Empty if the master user is not `init`'s."""
    if not (site.config.imap and site.has_own_master_user):
        return ""
    if site.password_file.exists():
        return credentials.secret(site.config.imap)
    return secrets.token_urlsafe(32)


def text(site: Site, password: str) -> str:
    if not (site.config.imap and password):
        return ""
    hashed = "{SHA256.HEX}" + hashlib.sha256(password.encode()).hexdigest()
    values = {"driver": "static", "master": "yes"}
    # Under the ACL plugin, a master user has no rights unless it is given the user's own.
    if site.dovecot.version == "2.3":
        values["args"] = f"password={hashed} allow_nets={_LOOPBACK} userdb_acl_user=%{{login_user}}"
        passdb = Section("passdb", values=values)
    else:
        values["static_password"] = quoted(hashed)
        fields = {"allow_nets": _LOOPBACK, "userdb_acl_user": "%{login_user}"}
        passdb = Section("passdb", "mailsort", values, [Section("fields", values=fields)])
    return "\n".join(Section(sections=[passdb]).lines()) + "\n"
