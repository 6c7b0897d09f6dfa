"""`mailsort doctor`: check a live set-up, and change nothing. Each failure names its fix."""

from collections.abc import Iterator
from pathlib import Path

from mailsort.admin.doctor import host, state, wired
from mailsort.admin.doctor.finding import Finding
from mailsort.admin.site import Site
from mailsort.store import users

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


def examine(site: Site) -> Iterator[Finding]:
    everyone = users.everyone(site.config)
    yield Finding("ok", f"{site.path} is valid")
    yield from host.folders(site.config, everyone)
    yield from host.listeners(site.config)
    if site.postfix and (site.uses_sieve or site.config.lmtp):
        yield from wired.in_postfix(site)
    if site.dovecot and site.uses_sieve:
        yield from wired.in_dovecot(site, site.dovecot)
    for name, server in (("Postfix", site.postfix), ("Dovecot", site.dovecot)):
        if site.uses_sieve and not server:
            yield Finding("note", f"{name}'s settings were not found, so they are not checked")
    if site.config.learning.watch and _WATCH_LIMIT.exists():
        yield host.watches(everyone, int(_WATCH_LIMIT.read_text()))
    for user in everyone:
        yield from state.of(user)
