"""`mailsort doctor` checks a live installation, and sends test mail through it.

Each failure says how to fix it.
"""

from collections.abc import Iterator

from mailsort.admin.doctor import host, probes, state, wired
from mailsort.admin.doctor.finding import Finding
from mailsort.admin.servers import capacity
from mailsort.admin.site import Site
from mailsort.mailbox import users
from mailsort.state import enrolment


def examine(site: Site) -> Iterator[Finding]:
    everyone = users.everyone(site.config)
    yield Finding("ok", f"{site.path} is valid")
    yield from host.sqlite()
    yield host.language_model(site.config)
    yield from host.folders(site.config, everyone)
    yield from host.relays(site.config, everyone)
    for fault in capacity.faults(site.config, site.dovecot, len(everyone)):
        yield Finding("FAIL", fault.what, fault.fix)
    listeners = list(host.listeners(site.config))
    yield from listeners
    yield from host.daemon(site.config)
    yield from host.page(site.config)
    daemon_answers = all(finding.status == "ok" for finding in listeners)
    yield from wired.hook(site)
    if site.postfix.is_known and (site.uses_sieve or site.config.lmtp):
        yield from wired.in_postfix(site)
        if site.config.lmtp and site.config.feedback_address and daemon_answers:
            yield probes.command(site)
    if site.dovecot.is_known and site.uses_sieve:
        yield from wired.in_dovecot(site)
        if everyone:
            yield probes.delivery(site, everyone, daemon_answers)
            yield from probes.doveadm(site, everyone[0])
    for name, server in (("Postfix", site.postfix), ("Dovecot", site.dovecot)):
        if site.uses_sieve and not server.is_known:
            yield Finding("note", f"{name}'s settings were not found, so they are not checked")
    yield from state.lags(site.config)
    for user in everyone:
        if user.state.exists() or enrolment.by_config(site.config, user) != "untouched":
            yield from state.of(user)
