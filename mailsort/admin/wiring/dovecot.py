"""Generate the Dovecot config file for mailsort. It is read last, and adds to the site's settings.

It changes delivery only for LMTP and the LDA. The site's own global Sieve scripts run before
mailsort's.
"""

import grp
import os
from itertools import count, takewhile
from pathlib import Path

from mailsort.admin.servers.doveconf import Section, quoted
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.admin.site import Site
from mailsort.errors import Problem

PROTOCOLS = ("lmtp", "lda")
PLUGIN = "sieve_extprograms"

_USUAL_EXTENSIONS = ("envelope", "environment", "fileinto", "imap4flags", "mailbox", "variables")
_LAST = 2**32  # 2.4 runs scripts without a precedence last, in the order that they are defined


def extensions(site: Site) -> list[str]:
    needed = [*_USUAL_EXTENSIONS, "editheader", "vnd.dovecot.environment"]
    return [*needed, "vnd.dovecot.execute"] if site.config.sieve else needed


def delivery_text(site: Site) -> str:
    dovecot, settings = site.unwired_dovecot, Section()
    for protocol in PROTOCOLS:
        view = dovecot.settings.for_protocol(protocol)
        added = _for_2_3(site, view) if dovecot.version == "2.3" else _for_2_4(site, view)
        settings.sections.append(Section("protocol", protocol, added.values, added.sections))
    heading = "# From `mailsort init`. Run that again after changing plugins or Sieve settings."
    return "\n".join([heading, *settings.lines()]) + "\n"


def doveadm_text(site: Site, group: str) -> str:
    """The mail user's doveadm is refused, unless the userdb names them or its socket is theirs.

    To list the users, or to look up their uids, it must be theirs.
    """
    auth = site.unwired_dovecot.settings.one("service", "auth")
    must_own = site.is_per_user or (site.config.imap and site.config.imap.users is None)
    if (site.storage.userdb_names_owner and not must_own) or auth.one(
        "unix_listener", "auth-userdb"
    ).values:
        return ""
    if group.isdecimal():  # Dovecot would not start with a number there
        names = [known.gr_name for known in grp.getgrall() if known.gr_gid == int(group)]
        return doveadm_text(site, names[0]) if names else ""
    return f"service auth {{\n  unix_listener auth-userdb {{\n    group = {group}\n  }}\n}}\n"


def sieve_settings(dovecot: Dovecot, view: Section) -> Section:
    return view.one("plugin") if dovecot.version == "2.3" else view


def program_folder(site: Site, protocol: str) -> Path:
    """Dovecot has one folder of programs. Where the site uses it, mailsort's are linked into it."""
    dovecot = site.unwired_dovecot
    sieve = sieve_settings(dovecot, dovecot.settings.for_protocol(protocol))
    return Path(sieve.get("sieve_execute_bin_dir") or site.sieve_folder)


def scripts(dovecot: Dovecot, view: Section, when: str) -> list[str]:
    """The global scripts that run before, or after, a user's own, in order."""
    if dovecot.version == "2.3":
        plugin = view.one("plugin")
        return list(takewhile(bool, (plugin.get(_slot(when, number)) for number in count(1))))
    found = [script for script in view.all("sieve_script") if script.get("type") == when]
    found.sort(key=_precedence)
    return [script.get("path") for script in found]


def lacking(site: Site, dovecot: Dovecot, protocol: str) -> list[str]:
    """What keeps mailsort's scripts from running as they should."""
    view = dovecot.settings.for_protocol(protocol)
    sieve, lacks = sieve_settings(dovecot, view), []
    if "sieve" not in view.listed("mail_plugins"):
        lacks.append("the sieve plugin")
    for when in ("before", "after"):
        own = [str(path) for path in site.scripts_at(when)]
        found = [path.removeprefix("file:") for path in scripts(dovecot, view, when)]
        if found[-len(own) :] != own:
            lacks.append(f"{' and '.join(own)} as its last {when} scripts")
    lacks += _missing_extensions(site, sieve)
    if site.config.sieve:
        if PLUGIN not in sieve.listed("sieve_plugins"):
            lacks.append(PLUGIN)
        if not sieve.get("sieve_execute_bin_dir"):
            lacks.append("sieve_execute_bin_dir")
    return lacks


def _slot(when: str, number: int) -> str:
    return f"sieve_{when}{number}" if number > 1 else f"sieve_{when}"


def _precedence(script: Section) -> int:
    return int(script.get("precedence")) if script.get("precedence").isdecimal() else _LAST


def _missing_extensions(site: Site, sieve: Section) -> list[str]:
    """One that users have must not be named as global: that would take it away from them."""
    for_users = sieve.listed("sieve_extensions", _USUAL_EXTENSIONS)
    enabled = set(_USUAL_EXTENSIONS) if _is_relative(for_users) else set()
    for word in for_users + sieve.listed("sieve_global_extensions"):
        if word.startswith("-"):
            enabled.discard(word[1:])
        else:
            enabled.add(word.removeprefix("+"))
    return [name for name in extensions(site) if name not in enabled]


def _is_relative(words: list[str]) -> bool:
    """In 2.3, a list in which any name has + or - changes the default one."""
    return not words or any(word[0] in "+-" for word in words)


def _program_settings(site: Site, sieve: Section) -> dict[str, str]:
    settings = {}
    if not sieve.get("sieve_execute_bin_dir"):
        settings["sieve_execute_bin_dir"] = quoted(str(site.sieve_folder))
    if site.asks_directly and site.config.sieve and site.config.sieve.socket_path:
        if sieve.get("sieve_execute_socket_dir"):
            raise Problem(
                "Dovecot has a sieve_execute_socket_dir already, and takes only one."
                " Use --hook milter."
            )
        folder = site.config.sieve.socket_path.parent  # Dovecot takes even a full path as relative
        relative = os.path.relpath(folder.resolve(), site.dovecot.base_dir.resolve())
        settings["sieve_execute_socket_dir"] = quoted(relative)
    return settings


def _for_2_3(site: Site, view: Section) -> Section:
    sieve, added = view.one("plugin"), {}
    for when in ("before", "after"):
        own, taken = site.scripts_at(when), len(scripts(site.dovecot, view, when))
        for number, path in enumerate(own, taken + 1):
            added[_slot(when, number)] = quoted(str(path))
        if sieve.get(beyond := _slot(when, taken + len(own) + 1)):
            added[beyond] = ""  # it lay past a gap, and never ran
    if missing := _missing_extensions(site, sieve):
        had = sieve.listed("sieve_global_extensions")
        sign = "+" if _is_relative(had) else ""
        added["sieve_global_extensions"] = " ".join(had + [sign + name for name in missing])
    if site.config.sieve:
        if PLUGIN not in sieve.listed("sieve_plugins"):
            added["sieve_plugins"] = " ".join([*sieve.listed("sieve_plugins"), PLUGIN])
        added |= _program_settings(site, sieve)
    settings = Section(sections=[Section("plugin", values=added)])
    plugins = view.listed("mail_plugins")
    if "sieve" not in plugins:
        # $mail_plugins is always the general list, never one that this protocol has been given.
        if plugins == site.unwired_dovecot.settings.listed("mail_plugins"):
            plugins = ["$mail_plugins"]
        settings.values["mail_plugins"] = " ".join([*plugins, "sieve"])
    return settings


def _for_2_4(site: Site, view: Section) -> Section:
    switches = {"sieve_global_extensions": _missing_extensions(site, view)}
    if "sieve" not in view.listed("mail_plugins"):
        switches["mail_plugins"] = ["sieve"]
    settings = Section()
    if site.config.sieve:
        switches["sieve_plugins"] = [PLUGIN]
        settings.values |= _program_settings(site, view)
    for name, words in switches.items():
        if words:
            settings.sections.append(Section(name, values=dict.fromkeys(words, "yes")))
    for when in ("before", "after"):
        for path in site.scripts_at(when):
            values = {"type": when, "path": quoted(str(path))}
            settings.sections.append(Section("sieve_script", f"mailsort-{path.stem}", values))
    return settings
