"""`mailsort init`: write mailsort's own files, and say how to connect the servers to them.

A site that cannot be supported raises a Problem before anything is written.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from mailsort import config as settings
from mailsort import mailbox
from mailsort.admin.servers import route, tools
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.admin.servers.postfix import Postfix, items
from mailsort.admin.servers.storage import Storage
from mailsort.admin.site import ASK, Site
from mailsort.admin.wiring import Wiring, files, postfix
from mailsort.admin.wiring.files import File
from mailsort.errors import Problem
from mailsort.mailbox import users
from mailsort.state import accounts


@dataclass(frozen=True)
class Choices:
    hook: str
    maildir: str | None
    domain: str | None
    state_dir: str
    owner: str | None
    postfix: Path | None
    dovecot: Path | None
    dovecot_version: str | None
    no_service: bool


def init(path: Path, choices: Choices) -> tuple[list[str], str]:
    """Returns notes for the admin, and the script. A config that exists is kept, and followed."""
    path, written = path.absolute(), {}
    mta = Postfix.read(choices.postfix) or Postfix.unknown()
    dovecot = _dovecot(choices)
    if path.exists():
        config, notes = settings.load_alone(path), [f"Kept {path}. To start again, delete it."]
    else:
        written[path] = File(_config(choices, mta, dovecot))
        config, notes = settings.parse(written[path].text, path), [f"Wrote {path}."]
    site = Site(config, path, mta, dovecot)
    if dovecot.is_known:
        server = site.storage.server(config.maildir)
        site = replace(site, config=msgspec.structs.replace(config, server=server))
        written[settings.server_file(path)] = _as_json(server)
    _require_support(site)
    wiring = Wiring(site, _owner(choices, site), service=not choices.no_service)
    script = wiring.forward()
    written |= files.wanted(site)
    written[site.reverse_script] = File(wiring.reverse())
    written[postfix.record_path(site)] = _as_json(wiring.plan.replaced)
    for place, file in written.items():
        files.write(place, file)
    notes.append(f"Wrote what the servers need in {path.parent}, and the way back, unwire.sh.")
    return notes + _cautions(site), script


def _as_json(value: object) -> File:
    return File(msgspec.json.format(msgspec.json.encode(value)).decode() + "\n")


def _dovecot(choices: Choices) -> Dovecot:
    """Settings for another version are for another host."""
    dovecot = Dovecot.read(choices.dovecot)
    if dovecot and choices.dovecot_version in (None, dovecot.version):
        return dovecot
    return Dovecot.unknown(choices.dovecot_version or "2.3")


def _config(choices: Choices, mta: Postfix, dovecot: Dovecot) -> str:
    if not (choices.maildir or dovecot.is_known):
        raise Problem("Dovecot's settings were not found. Pass --maildir, or --dovecot.")
    maildir = choices.maildir or Storage(dovecot).maildir()
    hosted = [d for d in items(mta.value("virtual_mailbox_domains")) if re.fullmatch(r"[\w.-]+", d)]
    domain = choices.domain or next(iter(hosted), "") or _usual_domain(maildir, mta)
    sockets = f"unix:{mta.value('queue_directory')}/mailsort"
    top: dict[str, object] = {
        "state_dir": choices.state_dir,
        "maildir": maildir,
        "feedback_address": _free_address(mta, maildir, domain),
    }
    if "{domain}" not in maildir and "{user}" not in maildir:
        top["domains"] = list(dict.fromkeys([domain, *hosted]))
    if mta.value("recipient_delimiter") not in ("", "+"):
        top["recipient_delimiter"] = mta.value("recipient_delimiter")
    sections: dict[str, dict[str, object]] = {"lmtp": {"listen": f"{sockets}/lmtp.sock"}}
    if choices.hook != "lmtp":
        sections["milter"] = {"listen": f"{sockets}/milter.sock"}
    if choices.hook in ("milter", "milter-socket"):
        name = ASK if choices.hook == "milter-socket" else "sieve.sock"
        sections["sieve"] = {"listen": f"unix:{choices.state_dir}/{name}"}
    if choices.dovecot:
        sections["learning"] = {"doveadm": ["doveadm", "-c", str(choices.dovecot.absolute())]}
    lines = ["# mailsort's config. config.example.toml, in its source, has every setting."]
    lines += _toml(top)
    for section, entries in sections.items():
        lines += ["", f"[{section}]", *_toml(entries)]
    return "\n".join(lines) + "\n"


def _toml(entries: dict[str, object]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()]


def _usual_domain(maildir: str, mta: Postfix) -> str:
    """Where Postfix has its domains in a table: the one that has most Maildirs."""
    domains = []
    if "{domain}" in maildir or "{user}" in maildir:
        everyone = users.everyone(settings.Config(state_dir="/", maildir=maildir))
        domains = [user.address.partition("@")[2] for user in everyone]
    if not (domains or mta.value("mydomain")):
        raise Problem("Pass --domain, for the address to which users send commands.")
    return max(domains, key=domains.count, default=mta.value("mydomain"))


def _free_address(mta: Postfix, maildir: str, domain: str) -> str:
    """Mail to the feedback address is never delivered, so it must be nobody's."""
    for local in ("sort", "mailsort", "mailsort.commands"):
        address = f"{local}@{domain}"
        has_mail = _has_mailbox(maildir, address)
        alias = mta.lookup("virtual_alias_maps", address)
        is_own = "mailsort" in mta.lookup("transport_maps", address)
        is_taken = alias or mta.lookup("virtual_mailbox_maps", address)
        if not has_mail and (is_own or not is_taken):
            return address
    return f"mailsort@{domain}"  # a table that answers for every address


def _has_mailbox(maildir: str, address: str) -> bool:
    config = settings.Config(state_dir="/", maildir=maildir, domains=(address.partition("@")[2],))
    user = accounts.named(config, address)
    return bool(user and mailbox.store(config).has(user))


def _require_support(site: Site) -> None:
    if site.uses_sieve and site.dovecot.is_known and not tools.find("sievec"):
        raise Problem("Dovecot's Sieve is not installed. On Debian: apt install dovecot-sieve")
    domain = site.config.feedback_address.partition("@")[2]
    everyone = [user.address for user in users.everyone(site.config)]
    anyone = next(iter(everyone), f"postmaster@{domain}")
    if site.uses_sieve and site.postfix.is_known and not route.to_dovecot(site.postfix, anyone):
        raise Problem(
            "Postfix does not deliver through Dovecot, so Sieve would never run. Set"
            " virtual_transport as in docs/stock-debian.md, or use --hook lmtp."
        )


def _owner(choices: Choices, site: Site) -> tuple[str, str]:
    """Whoever owns the Maildirs, if there are any yet."""
    if choices.owner:
        user, _, group = choices.owner.partition(":")
        return user, group or user
    found = mailbox.store(site.config).owners()
    if len({uid for uid, _ in found}) > 1:
        raise Problem(
            "The Maildirs have several owners, and mailsort runs as one. See docs/stock-debian.md."
        )
    if site.storage.owner:
        return site.storage.owner
    if found:
        uid, gid = min(found)
        return str(uid), str(gid)
    if choices.maildir:
        return "vmail", "vmail"
    raise Problem("Dovecot's settings do not say who owns the mail. Pass --owner, like vmail.")


def _cautions(site: Site) -> list[str]:
    cautions = []
    if not site.postfix.is_known:
        cautions.append("Postfix's settings were not found. Add to any list that you have already.")
    if site.uses_sieve and not site.dovecot.is_known:
        cautions.append("Dovecot's settings were not found. Add to any that you have already.")
    if site.config.sieve and not site.storage.own_script:
        cautions.append(
            "Users' Sieve scripts are not plain files, so their `keep` cannot be seen. Tell them"
            ' to write `fileinto "INBOX"` for mail that must stay there.'
        )
    if site.is_header_only:
        cautions.append(
            "In the header-only set-up, a local or pipe alias can show a user's folder."
        )
    if not site.uses_sieve and "sieve" in site.dovecot.delivery.listed("mail_plugins"):
        cautions.append(
            "mailsort will store the mail, so Dovecot's Sieve and quota will not apply."
        )
    return cautions
