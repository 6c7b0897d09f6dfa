"""Checks that Postfix and Dovecot are connected to mailsort."""

import re
from collections.abc import Iterator

from mailsort.admin.doctor.finding import REWIRE, Finding, expect
from mailsort.admin.servers import Dovecot
from mailsort.admin.site import ASK, Site
from mailsort.admin.wiring import postfix


def in_postfix(site: Site) -> Iterator[Finding]:
    config, wanted = site.config, {}
    if config.milter:
        endpoint = site.endpoint(config.milter)
        wanted = dict.fromkeys(("smtpd_milters", "non_smtpd_milters"), endpoint)
        wanted |= dict.fromkeys(postfix.OUTGOING_CHECKS, str(site.checks("outgoing")))
        own = re.search(
            rf"{re.escape(endpoint)}[^{{}}]*default_action *= *(\w+)", site.value("smtpd_milters")
        )
        if (own[1] if own else site.value("milter_default_action")) != "accept":
            fix = "Give its entry in smtpd_milters default_action=accept."
            yield Finding("FAIL", "Postfix defers mail while the milter is down", fix)
        for service in site.postfix.without_milter(endpoint) if site.postfix else ():
            yield Finding("FAIL", f"{service} in master.cf leaves mailsort out", REWIRE)
    if site.uses_sieve:
        wanted["header_checks"] = str(site.checks("incoming"))
        overrides = {"main.cf": site.value("receive_override_options")}
        for place, value in (overrides | (site.postfix.overrides if site.postfix else {})).items():
            if "no_header_body_checks" in value:
                fix = "Make sure that only mail which has been checked once comes in there."
                yield Finding("note", f"{place} switches header_checks off", fix)
    if config.lmtp and config.feedback_address:
        wanted["transport_maps"] = config.feedback_address
    missing = [name for name, mark in wanted.items() if mark not in site.value(name)]
    if config.lmtp and not site.uses_sieve:
        routes = " ".join(
            site.value(f"{kind}_transport") for kind in ("virtual", "mailbox", "local")
        )
        if postfix.transport(site, config.lmtp) not in routes:
            missing.append("virtual_transport")
    yield expect(
        not missing, "Postfix is wired", f"Postfix lacks mailsort in {', '.join(missing)}", REWIRE
    )
    if site.uses_sieve and not re.search(
        r"dovecot|lmtp",
        " ".join(
            site.value(name)
            for name in (
                "virtual_transport",
                "mailbox_transport",
                "mailbox_command",
                "local_transport",
            )
        ),
    ):
        fix = "Set virtual_transport = lmtp:unix:private/dovecot-lmtp, as in docs/setup.md."
        yield Finding("FAIL", "Postfix does not deliver through Dovecot, so Sieve never runs", fix)


def in_dovecot(site: Site, dovecot: Dovecot) -> Iterator[Finding]:
    scripts = site.scripts
    wanted = [*map(str, scripts), "editheader", "vnd.dovecot.environment"]
    wanted += ["sieve_extprograms", "vnd.dovecot.execute", "sieve_execute_"] * bool(
        site.config.sieve
    )
    missing = [mark for mark in wanted if mark not in dovecot.text]
    if not re.search(r"mail_plugins(?: =.*| \{[^}]*)\bsieve\b", dovecot.text):
        missing.append("the sieve plugin")
    yield expect(not missing, "Dovecot is wired", f"Dovecot lacks {', '.join(missing)}", REWIRE)
    program = [site.sieve_folder / ASK] * bool(site.config.sieve and not site.asks_directly)
    for path in scripts + program:
        binary = path.with_suffix(".svbin")
        if not path.exists():
            yield Finding("FAIL", f"{path} is missing", REWIRE)
        elif path in scripts and not (
            binary.exists() and binary.stat().st_mtime >= path.stat().st_mtime
        ):
            yield Finding("FAIL", f"{path} is not compiled", f"Run `sievec {path}`.")
