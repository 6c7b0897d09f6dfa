"""Dovecot's settings, as one file of their own. Global scripts that are there already stay."""

import os
import re
from pathlib import Path
from shlex import join, quote

from mailsort.admin.site import ASK, Site


def lines(site: Site, version: str) -> list[str]:
    file = (site.dovecot and site.dovecot.file) or Path("/etc/dovecot/dovecot.conf")
    settings = _dovecot_2_3(site) if version == "2.3" else _dovecot_2_4(site)
    target = file.parent / "conf.d" / "99-mailsort.conf"
    if site.dovecot and str(site.script_before) in site.dovecot.text:
        written = [f"# Dovecot is wired already. To have it written anew, delete {target} first."]
    else:
        written = [f"cat > {quote(str(target))} <<'END'", *settings, "END"]
        if file.is_file() and not re.search(rb"conf\.d/(?:\*|99-mailsort)", file.read_bytes()):
            written.insert(0, join(["mkdir", "-p", str(target.parent)]))
            written.append(f"echo {quote(f'!include_try {target}')} >> {quote(str(file))}")
    sievec = ["sievec", "-c", str(file)]  # or it would ask the running Dovecot, which lacks them
    return [*written, *(join([*sievec, str(path)]) for path in site.scripts)]


def _program_folder(site: Site) -> str:
    if site.asks_directly and site.config.sieve and site.config.sieve.socket_path:
        base = Path((site.dovecot and site.dovecot.get("base_dir")) or "/run/dovecot")
        folder = site.config.sieve.socket_path.parent  # Dovecot takes even a full path as relative
        return f"sieve_execute_socket_dir = {os.path.relpath(folder.resolve(), base.resolve())}"
    return f"sieve_execute_bin_dir = {site.sieve_folder}"


def _dovecot_2_3(site: Site) -> list[str]:
    def now(name: str) -> str:
        return site.dovecot.get(name) if site.dovecot else ""

    def extended(name: str, *items: str) -> str:
        had = now(name).split()
        if name.endswith("extensions") and had and had[0][0] not in "+-":
            items = tuple(item.lstrip("+") for item in items)
        return f"{name} = {' '.join(dict.fromkeys([*had, *items]))}"

    plugin = []
    for name, scripts in (
        ("sieve_before", [site.script_before]),
        ("sieve_after", site.scripts_after),
    ):
        slots = (f"{name}{number if number > 1 else ''}" for number in range(1, 100))
        if name == "sieve_before":  # ours comes first, so that theirs never see another's stamp
            scripts = scripts + [Path(now(slot)) for slot in _taken(name, site)]
        else:
            slots = (slot for slot in slots if not now(slot))
        plugin += [f"{slot} = {path}" for slot, path in zip(slots, scripts, strict=False)]
    wanted = ["editheader", "vnd.dovecot.environment"] + ["vnd.dovecot.execute"] * bool(
        site.config.sieve
    )
    missing = [f"+{name}" for name in wanted if name not in now("sieve_extensions")]
    plugin.append(extended("sieve_global_extensions", *missing))
    if site.config.sieve:
        plugin.append(extended("sieve_plugins", "sieve_extprograms"))
        name, _, folder = _program_folder(site).partition(" = ")
        if now(name) and now(name) != folder:
            plugin.append(f"# You have a {name}. Link {folder}/{ASK} into it.")
        else:
            plugin.append(f"{name} = {folder}")
    settings = ["plugin {", *(f"  {line}" for line in plugin), "}"]
    for protocol in ("lmtp", "lda"):
        text = site.dovecot.text if site.dovecot else ""
        had = re.search(rf"^protocol {protocol} \{{[^}}]*?mail_plugins =(.*)", text, re.M)
        if not (had and "sieve" in had[1].split()):
            plugins = had[1].strip() if had else "$mail_plugins"
            settings += [f"protocol {protocol} {{", f"  mail_plugins = {plugins} sieve", "}"]
    return settings


def _taken(name: str, site: Site) -> list[str]:
    return re.findall(rf"^ *({name}\d*) = \S", site.dovecot.text if site.dovecot else "", re.M)


def _dovecot_2_4(site: Site) -> list[str]:
    settings = ["# These lines follow the documentation of 2.4, and have not been run against it."]
    for kind, path in [
        ("before", site.script_before),
        *(("after", p) for p in site.scripts_after),
    ]:
        settings += [
            f"sieve_script mailsort-{path.stem} {{",
            f"  type = {kind}",
            f"  path = {path}",
            "}",
        ]
    settings += [
        "sieve_global_extensions {",
        "  editheader = yes",
        "  vnd.dovecot.environment = yes",
    ]
    if site.config.sieve:
        settings += ["  vnd.dovecot.execute = yes", "}", _program_folder(site)]
        settings += ["sieve_plugins {", "  sieve_extprograms = yes"]
    settings.append("}")
    for protocol in ("lmtp", "lda"):
        settings += [f"protocol {protocol} {{", "  mail_plugins {", "    sieve = yes", "  }", "}"]
    return settings
