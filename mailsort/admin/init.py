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
from mailsort.admin.servers import capacity, route, tools
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.admin.servers.postfix import Postfix, items
from mailsort.admin.servers.storage import Storage
from mailsort.admin.site import (
    ASK,
    OWN_ACCOUNT,
    PASSWORD_FILE,
    UNSEEN_KEEP,
    UNSEEN_KEEP_FIX,
    Places,
    Site,
)
from mailsort.admin.wiring import Wiring, files, master_user, postfix, proxy
from mailsort.admin.wiring.files import File
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.mailbox import users
from mailsort.state import accounts
from mailsort.state.accounts import User

_HEADER_ONLY = "milter-header-only"


@dataclass(frozen=True)
class Choices:
    hook: str
    maildir: str | None
    imap: bool
    domain: str | None
    state_dir: str
    owner: str | None
    postfix: Path | None
    dovecot: Path | None
    dovecot_version: str | None
    no_service: bool
    page: str | None


def init(path: Path, choices: Choices) -> tuple[list[str], str]:
    """Returns notes for the admin, and the script.

    A config that exists is kept, and followed. It may gain [web], and gains [sieve] where it
    would mean the header-only hook and the admin has not named that.
    """
    path, written = path.absolute(), {}
    places = Places.of(path, choices.postfix, choices.dovecot)
    choices = replace(choices, postfix=places.paths[0], dovecot=places.paths[1])
    written[Places.file(path)] = _as_json(places)
    mta = Postfix.read(choices.postfix) or Postfix.unknown()
    dovecot = _dovecot(choices)
    if path.exists():
        config, notes = settings.load_alone(path), [f"Kept {path}. To start again, delete it."]
    else:
        maildir, notes = _maildir(choices, dovecot)
        written[path] = File(_config(path, maildir, choices, mta, dovecot))
        config = settings.parse(written[path].text, path)
        notes.append(f"Wrote {path}.")
    if config.account:
        raise Problem(f"{path} is for single accounts, which need no wiring. Run `mailsort serve`.")
    site, sections = Site(config, path, mta, dovecot), {}
    if site.is_header_only_unasked and choices.hook != _HEADER_ONLY:
        sections["sieve"] = _sieve(config, choices, dovecot)
        notes.append("Added [sieve] to it, in place of the header-only hook.")
    if choices.page and not config.web:
        sections["web"] = {"listen": settings.USUAL_PAGE, "url": choices.page}
        notes.append("Added [web] to it.")
    if added := "".join(_section(*one) for one in sections.items()):
        text = written[path].text if path in written else path.read_text("utf-8-sig")
        config = settings.parse(text + added, path)
        site = replace(site, config=config)
    if dovecot.is_known:
        server = site.storage.server(config.maildir)
        site = replace(site, config=msgspec.structs.replace(config, server=server))
        written[settings.server_file(path)] = _as_json(server)
    _require_support(site)
    if (password := master_user.password(site)) and not site.password_file.exists():
        written[site.password_file] = File(f"{password}\n", 0o600)
    wiring = Wiring(site, _owner(choices, site), not choices.no_service, password)
    script = wiring.forward()
    written |= files.wanted(site)
    written[site.reverse_script] = File(wiring.reverse())
    written[postfix.record_path(site)] = _as_json(wiring.plan.replaced)
    if site.is_header_only:
        written[site.header_only_record] = File(f"The admin chose --hook {_HEADER_ONLY}.\n")
    else:
        site.header_only_record.unlink(missing_ok=True)
    for place, file in written.items():
        files.write(place, file)
    if added:
        with path.open("a", encoding="utf-8") as kept:  # in place, so its owner and mode stay
            kept.write(added)
    notes.append(f"Wrote what the servers need in {path.parent}, and the way back, unwire.sh.")
    page = proxy.lines(config.web) if config.web else [proxy.HOW_TO_GET_IT]
    return notes + _cautions(site) + page, script


def _as_json(value: object) -> File:
    return File(msgspec.json.format(msgspec.json.encode(value)).decode() + "\n")


def _dovecot(choices: Choices) -> Dovecot:
    """Settings for another version are for another host."""
    dovecot = Dovecot.read(choices.dovecot)
    if dovecot and choices.dovecot_version in (None, dovecot.version):
        return dovecot
    return Dovecot.unknown(choices.dovecot_version or "2.3")


def _maildir(choices: Choices, dovecot: Dovecot) -> tuple[str, list[str]]:
    """Empty where mail is to be read over IMAP. With notes that say why."""
    if choices.maildir or choices.imap:
        return choices.maildir or "", []
    if not dovecot.is_known:
        raise Problem("Dovecot's settings were not found. Pass --maildir, --imap or --dovecot.")
    try:
        maildir = Storage(dovecot).maildir()
        if _has_several_owners(choices, dovecot):
            raise Problem("The mail has several owners.")
    except Problem as why:
        return "", [f"{why} So mailsort will read it over IMAP, as a master user: docs/imap.md."]
    return maildir, []


def _has_several_owners(choices: Choices, dovecot: Dovecot) -> bool:
    """As far as the Maildirs tell, where there are any."""
    try:
        maildir = Storage(dovecot).maildir()
        domains = () if re.search("{(domain|user)}", maildir) else ("any.invalid",)
        found = mailbox.store(Config(choices.state_dir, maildir, domains=domains)).owners()
    except (Problem, ValueError):
        return False
    return len({uid for uid, _ in found}) > 1


def _config(path: Path, maildir: str, choices: Choices, mta: Postfix, dovecot: Dovecot) -> str:
    has_system_users = not maildir and Storage(dovecot).has_only_system_users
    top: dict[str, object] = {"state_dir": choices.state_dir}
    sections: dict[str, dict[str, object]] = {}
    if maildir:
        top["maildir"] = maildir
    else:
        sections["imap"] = {
            "server": dovecot.local_imap(),
            "master_user": "mailsort",
            "password_file": str(path.parent / PASSWORD_FILE),
        }
        if has_system_users:
            sections["imap"]["system_users"] = True
    if choices.dovecot:
        sections["learning"] = {"doveadm": ["doveadm", "-c", str(choices.dovecot.absolute())]}

    def draft(*domains: str) -> Config:
        return settings.parse(_toml(top | {"domains": domains}, sections), path)

    hosted = _domains(mta, "mydestination" if has_system_users else "virtual_mailbox_domains")
    has_bare_names = has_system_users or bool(maildir and not re.search("{(domain|user)}", maildir))
    domain = choices.domain or next(iter(hosted), "")
    domain = domain or _usual_domain([] if has_bare_names else users.everyone(draft()), mta)
    top["feedback_address"] = _free_address(mta, draft(domain), domain)
    if has_bare_names:
        top["domains"] = list(dict.fromkeys([domain, *hosted]))
    if mta.value("recipient_delimiter") not in ("", "+"):
        top["recipient_delimiter"] = mta.value("recipient_delimiter")
    sockets = f"unix:{mta.value('queue_directory')}/mailsort"
    sections["lmtp"] = {"listen": f"{sockets}/lmtp.sock"}
    if choices.hook != "lmtp":
        sections["milter"] = {"listen": f"{sockets}/milter.sock"}
    if choices.hook in ("milter", "milter-socket"):
        sections["sieve"] = _sieve(draft(domain), choices, dovecot)
    return _toml(top, sections)


def _sieve(config: Config, choices: Choices, dovecot: Dovecot) -> dict[str, object]:
    """Sieve runs as whoever owns the user's mail. Only a sole owner may reach into the state."""
    name, state = ASK if choices.hook == "milter-socket" else "sieve.sock", Path(config.state_dir)
    is_owner_unknown = dovecot.is_known and not (choices.owner or Storage(dovecot).owner)
    if config.imap and (
        config.imap.system_users or is_owner_unknown or _has_several_owners(choices, dovecot)
    ):
        return {"listen": f"unix:{state}-sieve/{name}", "socket_mode": "666", "per_user": True}
    return {"listen": f"unix:{state}/{name}"}


def _toml(top: dict[str, object], sections: dict[str, dict[str, object]]) -> str:
    heading = "# mailsort's config. config.example.toml, in its source, has every setting.\n"
    return heading + "".join(_section(*one) for one in {"": top, **sections}.items())


def _section(name: str, entries: dict[str, object]) -> str:
    lines = ["", f"[{name}]"] if name else []
    lines += [f"{key} = {json.dumps(one, ensure_ascii=False)}" for key, one in entries.items()]
    return "\n".join(lines) + "\n"


def _domains(mta: Postfix, setting: str) -> list[str]:
    """Those that are written out, with Postfix's own domain first."""
    named = [name for name in items(mta.value(setting)) if re.fullmatch(r"[\w.-]+", name)]
    if setting == "mydestination":
        named.sort(key=lambda name: (name.startswith("localhost"), name != mta.value("mydomain")))
    return named


def _usual_domain(everyone: list[User], mta: Postfix) -> str:
    """Where Postfix has its domains in a table: the one that has most users."""
    domains = [user.address.partition("@")[2] for user in everyone]
    if not (domains or mta.value("mydomain")):
        raise Problem("Pass --domain, for the address to which users send commands.")
    return max(domains, key=domains.count, default=mta.value("mydomain"))


def _free_address(mta: Postfix, config: Config, domain: str) -> str:
    """Mail to the feedback address is never delivered, so it must be nobody's."""
    for local in ("sort", "mailsort", "mailsort.commands"):
        address = f"{local}@{domain}"
        user = accounts.named(config, address)
        has_mail = user and mailbox.store(config).has(user)
        alias = mta.lookup("virtual_alias_maps", address)
        is_own = "mailsort" in mta.lookup("transport_maps", address)
        is_taken = alias or mta.lookup("virtual_mailbox_maps", address)
        if not has_mail and (is_own or not is_taken):
            return address
    return f"mailsort@{domain}"  # a table that answers for every address


def _require_support(site: Site) -> None:
    if site.uses_sieve and site.dovecot.is_known and not tools.find("sievec"):
        raise Problem("Dovecot's Sieve is not installed. On Debian: apt install dovecot-sieve")
    domain = site.config.feedback_address.partition("@")[2]
    everyone = [user.address for user in users.everyone(site.config)]
    anyone = next(iter(everyone), f"postmaster@{domain}")
    if site.uses_sieve and site.postfix.is_known and not route.to_dovecot(site.postfix, anyone):
        raise Problem(
            "Postfix does not deliver through Dovecot, so Sieve would never run."
            f" {route.advice(site.config)} Or use --hook lmtp."
        )


def _owner(choices: Choices, site: Site) -> tuple[str, str]:
    """Whoever owns the Maildirs, if there are any yet."""
    if choices.owner:
        user, _, group = choices.owner.partition(":")
        return user, group or user
    if site.config.imap and (site.is_per_user or not site.config.sieve):
        return OWN_ACCOUNT, OWN_ACCOUNT  # no program of Sieve's shares its state
    found = mailbox.store(site.config).owners()
    if len({uid for uid, _ in found}) > 1:
        raise Problem(
            "The Maildirs have several owners, and mailsort runs as one. Delete any config"
            " that names them, and pass --imap."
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
    if site.keeps_all_mail:
        cautions.append(f"{UNSEEN_KEEP}. {UNSEEN_KEEP_FIX}")
    if site.is_header_only:
        cautions.append(
            "In the header-only set-up, a local or pipe alias can show a user's folder, and"
            " users' `keep` is overridden."
        )
    if not site.uses_sieve and "sieve" in site.dovecot.delivery.listed("mail_plugins"):
        lost = "Sieve and quota" if site.config.maildir else "Sieve"
        cautions.append(f"mailsort will store the mail, so Dovecot's {lost} will not apply.")
    if site.config.imap:
        everyone = users.everyone(site.config)
        faults = capacity.faults(site.config, site.dovecot, len(everyone))
        cautions += [f"{fault.what}. {fault.fix}" for fault in faults]
        if not everyone:
            cautions.append("Dovecot does not list its users. Name them in [imap]: docs/imap.md.")
    return cautions
