"""Work out the Postfix settings that connect mailsort, and those that disconnect it again.

Lists such as smtpd_milters keep their other entries. Both results start from the site's own
settings, so connecting twice is the same as connecting once.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from shlex import join

import msgspec

from mailsort.admin.servers.postfix import Service, items, references
from mailsort.admin.site import Site
from mailsort.config import Listener, Lmtp, host_and_port
from mailsort.hooks.milter_protocol import FILTER_MACRO

Settings = dict[str, str]
Changes = dict[str, str | None]  # None: the setting is removed
Replaced = dict[str, tuple[str | None, str]]  # what each setting was, and what it is when wired

_MILTER_OPTIONS = "default_action=accept,connect_timeout=5s,command_timeout=5s,content_timeout=5s"
_INNER_CHECKS = ("mime_header_checks", "nested_header_checks")
_STAMP_CHECKS = (
    "smtp_header_checks",
    "smtp_nested_header_checks",
    "smtp_body_checks",
    "lmtp_nested_header_checks",
    "lmtp_body_checks",
)


@dataclass(frozen=True)
class Plan:
    now: Settings
    unwired: Settings
    wired: Settings

    @property
    def replaced(self) -> Replaced:
        changed = (name for name, value in self.wired.items() if self.unwired.get(name) != value)
        return {name: (self.unwired.get(name), self.wired[name]) for name in changed}


def plan(site: Site) -> Plan:
    unwired = _unwired(site)
    return Plan(site.postfix.written, unwired, _Wiring(site, unwired).settings())


def changes(old: Settings, new: Settings) -> Changes:
    return {name: new.get(name) for name in sorted(old | new) if old.get(name) != new.get(name)}


def commands(site: Site, wanted: Changes) -> list[str]:
    postconf, lines = ["postconf", "-c", str(site.postfix.folder)], []
    for name, value in wanted.items():
        if value is None:
            lines.append(join([*postconf, "-PX" if "/" in name else "-X", name]))
        elif "/" in name:
            lines.append(join([*postconf, "-P", f"{name}={_without_spaces(value)}"]))
        else:
            lines.append(join([*postconf, "-e", f"{name} = {value}"]))
    return lines


def record_path(site: Site) -> Path:
    return site.path.with_suffix(".postfix.json")


def transport(site: Site, hook: Lmtp) -> str:
    if hook.protocol == "smtp":
        return "smtp:[{}]:{}".format(*host_and_port("listen", hook.listen))
    return f"lmtp:{site.endpoint(hook)}"


def takes_logins(site: Site, service: Service) -> bool:
    """By SASL, or from a proxy such as Dovecot's submission server."""
    has_sasl = site.postfix.value("smtpd_sasl_auth_enable", service).lower() == "yes"
    return has_sasl or bool(site.postfix.value("smtpd_authorized_xclient_hosts", service))


def _without_spaces(value: str) -> str:
    """postconf -P takes none."""
    return re.sub(r"[\s,]+", ",", re.sub(r"\s*([={}])\s*", r"\1", value))


def _unwired(site: Site) -> Settings:
    """A setting that is as `init` left it gets its old value. Any other loses mailsort's entry."""
    path = record_path(site)
    record = msgspec.json.decode(path.read_bytes(), type=Replaced) if path.exists() else {}
    marks = [FILTER_MACRO, *(f"regexp:{site.checks(name)}" for name in ("incoming", "outgoing"))]
    if site.config.milter:
        marks.append(site.endpoint(site.config.milter))
    if site.config.feedback_address:
        marks.append(f"inline:{{{site.config.feedback_address}=")
    own = re.compile(rf"\{{?(?:{'|'.join(map(re.escape, marks))})(?!\d)")
    settings = {}
    for name, value in site.postfix.written.items():
        kept = [item for item in items(value) if not own.match(_without_spaces(item))]
        earlier: str | None = value
        if name in record and record[name][1] == value:
            earlier = record[name][0]
        elif kept != items(value):
            earlier = ", ".join(kept)
            if earlier == site.postfix.defaults.get(name):
                earlier = None
        if earlier is not None:
            settings[name] = earlier
    return settings


class _Wiring:
    def __init__(self, site: Site, unwired: Settings) -> None:
        self._site, self._postfix = site, site.postfix
        self._old = site.postfix.defaults | unwired
        self._new = dict(unwired)

    def settings(self) -> Settings:
        config = self._site.config
        if config.milter:
            self._milter(config.milter)
        if self._site.uses_sieve:
            self._header_checks()
        if self._site.is_header_only:
            for name in _STAMP_CHECKS:
                self._prepend(name, f"regexp:{self._site.checks('outgoing')}")
        if config.lmtp:
            self._routes(config.lmtp)
        return self._new

    def _set(self, name: str, *parts: str) -> None:
        value = ", ".join(filter(None, parts))
        self._new[name] = _without_spaces(value) if "/" in name else value

    def _append(self, name: str, item: str) -> None:
        self._set(name, self._old.get(name, ""), item)

    def _prepend(self, name: str, item: str) -> None:
        self._set(name, item, self._old.get(name, ""))

    def _takes_from(self, name: str, *others: str) -> bool:
        """Whether it gets the others' entries, as `non_smtpd_milters = $smtpd_milters` does."""
        return not references(self._old.get(name, ""), self._old).isdisjoint(others)

    def _milter(self, listener: Listener) -> None:
        """Last, so that it sees what spam filters have marked."""
        entry = f"{{{self._site.endpoint(listener)},{_MILTER_OPTIONS}}}"
        lists = ("smtpd_milters", "non_smtpd_milters")
        for name in lists:
            if not self._takes_from(name, *lists):
                self._append(name, entry)
        self._append("milter_macro_defaults", f"{FILTER_MACRO}=${{content_filter?yes}}")
        for service in self._postfix.running("smtpd"):
            own_list = f"{service.name}/smtpd_milters"
            own_options = f"{service.name}/receive_override_options"
            options = self._expanded(own_options, "receive_override_options")
            is_wanted = takes_logins(self._site, service)  # commands need the login
            if "no_milters" in options:
                if is_wanted:  # the site's other milters stay switched off
                    self._set(own_options, *(item for item in options if item != "no_milters"))
                    self._set(own_list, entry)
            elif own_list in self._old:
                has_milters = bool(self._old[own_list])
                if (is_wanted or has_milters) and not self._takes_from(own_list, *lists):
                    self._append(own_list, entry)

    def _expanded(self, own: str, general: str) -> list[str]:
        found = items(self._old.get(own, self._old.get(general, "")))
        names = sorted(references(" ".join(found), self._old))
        found += [item for name in names for item in items(self._old.get(name, ""))]
        return [item for item in found if not item.startswith("$")]

    def _header_checks(self) -> None:
        """Only a message's own header is checked, so that attached mail stays as it is."""
        table = f"regexp:{self._site.checks('incoming')}"
        inheriting = [name for name in _INNER_CHECKS if self._old.get(name) == "$header_checks"]
        for prefix in ("", *(f"{service.name}/" for service in self._postfix.running("cleanup"))):
            checks = f"{prefix}header_checks"
            if prefix and (checks not in self._old or self._takes_from(checks, "header_checks")):
                continue
            self._prepend(checks, table)
            for name in inheriting:
                if not prefix or prefix + name not in self._old:
                    self._set(prefix + name, self._old.get(checks, ""))

    def _routes(self, hook: Lmtp) -> None:
        config, route = self._site.config, transport(self._site, hook)
        if not self._site.uses_sieve:
            has_virtual = (
                self._postfix.value("virtual_mailbox_domains") or not self._postfix.is_known
            )
            self._set("virtual_transport" if has_virtual else "mailbox_transport", route)
        if address := config.feedback_address:
            self._prepend("virtual_alias_maps", f"inline:{{{address}={address}}}")
            self._prepend("transport_maps", f"inline:{{{address}={route}}}")
            if not self._old.get("recipient_delimiter"):
                self._set("recipient_delimiter", config.recipient_delimiter)
