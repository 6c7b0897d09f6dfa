"""Postfix's settings. Each list keeps what it has, and gains mailsort's entry once."""

import re
from shlex import join

from mailsort.admin.site import Site
from mailsort.config import Lmtp, host_and_port

OUTGOING_CHECKS = (
    "smtp_header_checks",
    "smtp_nested_header_checks",
    "smtp_body_checks",
    "lmtp_nested_header_checks",
    "lmtp_body_checks",
)


def transport(site: Site, hook: Lmtp) -> str:
    if hook.protocol == "smtp":
        return "smtp:[{}]:{}".format(*host_and_port("listen", hook.listen))
    return f"lmtp:{site.endpoint(hook)}"


def lines(site: Site) -> list[str]:
    config, settings = site.config, {}

    def add(name: str, item: str, mark: str, first: bool = False) -> None:
        if mark not in site.value(name):
            items = (item, site.setting(name)) if first else (site.setting(name), item)
            settings[name] = ", ".join(filter(None, items))

    milter = site.endpoint(config.milter) if config.milter else ""
    if milter:
        limits = ", ".join(f"{step}_timeout=5s" for step in ("connect", "command", "content"))
        for name in ("smtpd_milters", "non_smtpd_milters"):
            add(name, f"{{ {milter}, default_action=accept, {limits} }}", milter)
        for name in OUTGOING_CHECKS:
            add(name, f"regexp:{site.checks('outgoing')}", str(site.checks("outgoing")), first=True)
    if site.uses_sieve:
        add(
            "header_checks",
            f"regexp:{site.checks('incoming')}",
            str(site.checks("incoming")),
            first=True,
        )
        for name in ("mime_header_checks", "nested_header_checks"):  # attached mail stays as it is
            if (
                "header_checks" in settings
                and site.setting(name, "$header_checks") == "$header_checks"
            ):
                settings[name] = site.setting("header_checks")
    if config.lmtp:
        route = transport(site, config.lmtp)
        if not site.uses_sieve:
            settings[
                "virtual_transport"
                if site.value("virtual_mailbox_domains", "?")
                else "mailbox_transport"
            ] = route
        if address := config.feedback_address:
            add(
                "virtual_alias_maps", f"inline:{{ {address}={address} }}", f"{address}=", first=True
            )
            add("transport_maps", f"inline:{{ {address}={route} }}", f"{address}=", first=True)
            if not site.value("recipient_delimiter"):
                settings["recipient_delimiter"] = config.recipient_delimiter
    postconf = [
        "postconf",
        *(("-c", str(site.postfix.folder)) if site.postfix and site.postfix.folder else ()),
    ]
    commands = [join([*postconf, "-e", f"{name} = {value}"]) for name, value in settings.items()]
    if not site.postfix:
        commands.insert(
            0, "# Postfix's settings were not found. Add to any list that you have already."
        )
    elif milter and (services := site.postfix.without_milter(milter)):
        wanted = settings.get("smtpd_milters", site.setting("smtpd_milters"))
        own = "".join(re.findall(rf"\{{ {re.escape(milter)}[^}}]*\}}", wanted)[:1]) or milter
        for name in services:  # -P takes no spaces, so each list gets a name in main.cf
            label = re.sub(r"\W", "_", name.partition("/")[0]) + "_milters_and_mailsort"
            commands.append(
                join([*postconf, "-e", f"{label} = {site.postfix.overrides[name]}, {own}"])
            )
            commands.append(join([*postconf, "-P", f"{name}=${label}"]))
    return commands
