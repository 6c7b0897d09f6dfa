"""The lines that connect Postfix, Dovecot and systemd to mailsort, as a shell script."""

from shlex import join

from mailsort.admin.site import Site
from mailsort.admin.wiring import dovecot, postfix, systemd


def script(site: Site, owner: tuple[str, str], dovecot_version: str) -> str:
    steps = [("Folders", _folders(site, *owner)), ("Postfix", postfix.lines(site))]
    if site.uses_sieve:
        steps.append((f"Dovecot {dovecot_version}", dovecot.lines(site, dovecot_version)))
    steps.append(("Start", systemd.lines(site, *owner)))
    parts = [f"# {n}. {name}\n" + "\n".join(lines) for n, (name, lines) in enumerate(steps, 1)]
    return "# Read these lines, then run them as root.\nset -e\n\n" + "\n\n".join(parts) + "\n"


def _folders(site: Site, user: str, group: str) -> list[str]:
    postfix_group = site.value("mail_owner", "postfix")
    return [
        join(["install", "-d", "-o", user, "-g", group, "-m", "700", site.config.state_dir]),
        *(
            join(["install", "-d", "-o", user, "-g", postfix_group, "-m", "2750", str(folder)])
            for folder in site.socket_folders
        ),
    ]
