"""Checks of Postfix's and Dovecot's settings."""

import grp
import pwd
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from mailsort.admin.doctor.finding import REWIRE, Finding, expect
from mailsort.admin.servers.postfix import Service, items
from mailsort.admin.site import PROGRAMS, UNSEEN_KEEP, UNSEEN_KEEP_FIX, Site
from mailsort.admin.wiring import dovecot, files, postfix
from mailsort.config import Listener, Lmtp


def hook(site: Site) -> Iterator[Finding]:
    what = (
        "with the header-only hook, an alias's other recipients can see a user's folder, and users'"
        " `keep` is overridden"
    )
    if site.is_header_only_unasked:
        fix = (
            "Run `mailsort init > wire.sh && sh wire.sh`, which replaces that hook. If you want"
            " it, give `init` --hook milter-header-only."
        )
        yield Finding("FAIL", what, fix)
    elif site.is_header_only:
        yield Finding("note", what)
    elif site.keeps_all_mail:
        yield Finding("FAIL", UNSEEN_KEEP, UNSEEN_KEEP_FIX)


def in_postfix(site: Site) -> Iterator[Finding]:
    config, value, lacks = site.config, site.postfix.value, []
    if config.milter:
        endpoint = site.endpoint(config.milter)
        lacks += [n for n in ("smtpd_milters", "non_smtpd_milters") if endpoint not in value(n)]
        for service in site.postfix.running("smtpd"):
            yield from _milter_of(site, service, endpoint)
    if site.uses_sieve and str(site.checks("incoming")) not in value("header_checks"):
        lacks.append("header_checks")
    if site.is_header_only and str(site.checks("outgoing")) not in value("smtp_header_checks"):
        lacks.append("smtp_header_checks")
    if config.lmtp:
        lacks += _missing_routes(site, config.lmtp)
    yield expect(
        not lacks, "Postfix is wired", f"Postfix lacks mailsort in {', '.join(lacks)}", REWIRE
    )
    listeners = filter(None, (config.milter, config.lmtp))
    yield from sorted({found for one in listeners for found in _within_reach(site, one)})


def _milter_of(site: Site, service: Service, endpoint: str) -> Iterator[Finding]:
    def value(name: str) -> str:
        return site.postfix.value(name, service)

    entries = [item for item in items(value("smtpd_milters")) if endpoint in item]
    if not entries or "no_milters" in value("receive_override_options"):
        if postfix.takes_logins(site, service):
            what = f"{service.name} in master.cf leaves mailsort out, so commands sent there vanish"
            yield Finding("FAIL", what, REWIRE)
        return
    own_action = re.search(r"default_action *= *(\w+)", entries[0])
    if (own_action[1] if own_action else value("milter_default_action")) != "accept":
        yield Finding("FAIL", f"{service.name} defers mail while the milter is down", REWIRE)


def _missing_routes(site: Site, hook: Lmtp) -> list[str]:
    route, address, lacks = postfix.transport(site, hook), site.config.feedback_address, []
    if address:
        if site.postfix.lookup("transport_maps", address) != route:
            lacks.append("transport_maps")
        if site.postfix.lookup("virtual_alias_maps", address) != address:
            lacks.append("virtual_alias_maps")
        if site.config.recipient_delimiter[0] not in site.postfix.value("recipient_delimiter"):
            lacks.append("recipient_delimiter")
    routes = [site.postfix.value(f"{kind}_transport") for kind in ("virtual", "mailbox", "local")]
    if not site.uses_sieve and route not in routes:
        lacks.append("virtual_transport")
    return lacks


def _within_reach(site: Site, listener: Listener) -> Iterator[Finding]:
    """The daemon may answer root, and still be closed to Postfix."""
    path = listener.socket_path
    if not (path and path.exists()):
        return
    name = site.postfix.value("mail_owner")
    account = pwd.getpwnam(name)
    groups = {account.pw_gid, *(group.gr_gid for group in grp.getgrall() if name in group.gr_mem)}
    for place, right in ((path.parent, stat.S_IXOTH), (path, stat.S_IWOTH)):
        status = place.stat()
        if status.st_uid == account.pw_uid:
            right <<= 6
        elif status.st_gid in groups:
            right <<= 3
        if not status.st_mode & right:
            yield Finding("FAIL", f"{name} may not use {place}", REWIRE)


def in_dovecot(site: Site) -> Iterator[Finding]:
    lacks = dovecot.lacking(site, site.dovecot, "lmtp")
    yield expect(not lacks, "Dovecot is wired", f"Dovecot lacks {', '.join(lacks)}", REWIRE)
    if site.storage.server(site.config.maildir) != site.config.server or _overrides_the_site(site):
        yield Finding("FAIL", "Dovecot's settings have changed since `init` read them", REWIRE)
    for path, file in files.wanted(site).items():
        if not files.is_written(path, file):
            yield Finding("FAIL", f"{path} is missing, or out of date", REWIRE)
        elif path in site.scripts and not _is_compiled(path):
            yield Finding("FAIL", f"{path} is not compiled", REWIRE)
    folder = dovecot.program_folder(site, "lmtp")
    if site.config.sieve and not all((folder / program).exists() for program in PROGRAMS):
        yield Finding("FAIL", f"mailsort's programs are not in {folder}", REWIRE)


def _overrides_the_site(site: Site) -> bool:
    """mailsort's file is read last, and repeats lists that the site may have changed since."""
    own_file = site.dovecot.own_file
    wanted = dovecot.delivery_text(site)
    return own_file.exists() and not own_file.read_text("utf-8").startswith(wanted)


def _is_compiled(script: Path) -> bool:
    binary = script.with_suffix(".svbin")
    return binary.exists() and binary.stat().st_mtime >= script.stat().st_mtime
