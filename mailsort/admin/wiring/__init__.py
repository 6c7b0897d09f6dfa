"""The scripts that connect Postfix, Dovecot and systemd to mailsort, and take it out again."""

from pathlib import Path
from shlex import join, quote

from mailsort.admin.servers.dovecot import OWN_FILE, OWN_INCLUDE
from mailsort.admin.site import OWN_ACCOUNT, PROGRAMS, Site
from mailsort.admin.wiring import dovecot, master_user, postfix, systemd, transaction
from mailsort.errors import Problem

_CHANGED = "has changed since this script was made. Run mailsort init again."


class Wiring:
    def __init__(
        self, site: Site, owner: tuple[str, str], service: bool, password: str = ""
    ) -> None:
        """Without `service`, the scripts leave systemd alone and reload nothing."""
        self._master_user = master_user.text(site, password)
        self._site, self._owner, self._service = site, owner, service
        self.plan = postfix.plan(site)

    def forward(self) -> str:
        site, changes = self._site, postfix.changes(self.plan.now, self.plan.wired)
        steps = {
            "Postfix's settings are still those that were read": self._unchanged(changes),
            "Folders": self._folders(),
            "Postfix": postfix.commands(site, changes),
            f"Dovecot {site.dovecot.version}": self._unwire_dovecot() + self._wire_dovecot(),
            "The servers' own checks": self._checks() + self._compile(),
        }
        restart = []
        if self._service:
            steps["Start"] = [transaction.STARTED, *systemd.start(site, *self._owner)]
            steps["Start"] += self._reload()
            restart = [*self._reload(), *systemd.AFTER_FAILED_START]
        purpose = f"Connects mailsort. The way back is {site.reverse_script}."
        return transaction.script(purpose, self._files(), steps, restart)

    def reverse(self) -> str:
        changes = postfix.changes(self.plan.wired, self.plan.unwired)
        steps = {
            "Postfix's settings are still those that were read": self._unchanged(changes),
            "Postfix": postfix.commands(self._site, changes),
            "Dovecot": self._unwire_dovecot(),
            "The servers' own checks": self._checks(),
        }
        restart = []
        if self._service:
            steps["Stop"] = [transaction.STARTED, *self._reload(), *systemd.STOP]
            restart = [*systemd.AFTER_FAILED_STOP, *self._reload()]
        purpose = "Takes mailsort out of the servers. Mail, and what was learned, stay."
        return transaction.script(purpose, self._files(), steps, restart)

    def _files(self) -> list[Path]:
        site = self._site
        files = [site.postfix.folder / "main.cf", site.postfix.folder / "master.cf"]
        if self._has_dovecot:
            files += [site.dovecot.file, *self._dovecot_files(), *self._links()]
        return [*files, systemd.UNIT] if self._service else files

    @property
    def _has_dovecot(self) -> bool:
        return self._site.uses_sieve or bool(self._master_user or self._site.dovecot.own_files)

    def _dovecot_files(self) -> list[Path]:
        return sorted({self._site.dovecot.own_file, *self._site.dovecot.own_files})

    def _links(self) -> list[Path]:
        if not self._site.config.sieve:
            return []
        folders = {dovecot.program_folder(self._site, name) for name in dovecot.PROTOCOLS}
        folders -= {self._site.sieve_folder}
        return [folder / program for folder in sorted(folders) for program in PROGRAMS]

    def _unchanged(self, changes: postfix.Changes) -> list[str]:
        """Or the script would undo what an admin has done since."""
        lines = []
        for name in changes:
            flags = "-Ph" if "/" in name else "-nh"
            reading = join(["postconf", "-c", str(self._site.postfix.folder), flags, name])
            known = {s.get(name, "") for s in (self.plan.now, self.plan.wired, self.plan.unwired)}
            lines.append(f'is {quote(name)} "$({reading} 2>/dev/null)" {join(sorted(known))}')
        function = [
            "is() {",
            "    name=$1 now=$2 && shift 2",
            '    for known; do [ "$now" != "$known" ] || return 0; done',
            f'    echo "$name {_CHANGED}" >&2 && return 1',
            "}",
        ]
        return function + lines if lines else []

    def _folders(self) -> list[str]:
        site, (user, group) = self._site, self._owner
        lines = [
            join(["install", "-d", "-o", user, "-g", group, "-m", "700", site.config.state_dir])
        ]
        if user == OWN_ACCOUNT:
            options = "--system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin"
            lines.insert(0, f"id {user} >/dev/null 2>&1 || useradd {options} {user}")
        if self._master_user:
            lines.append(join(["chown", user, str(site.password_file)]))
        for folder in site.socket_folders:
            access = ["-g", site.postfix.value("mail_owner"), "-m", "2750"]
            if folder == site.open_folder:
                access = ["-g", group, "-m", "755"]
            lines.append(join(["install", "-d", "-o", user, *access, str(folder)]))
        return lines

    def _unwire_dovecot(self) -> list[str]:
        if not self._has_dovecot:
            return []
        main = str(self._site.dovecot.file)
        return [
            join(["sed", "-Ei", "--follow-symlinks", f"/{OWN_INCLUDE}/d", main]),
            join(["rm", "-f", *map(str, self._dovecot_files() + self._links())]),
        ]

    def _wire_dovecot(self) -> list[str]:
        site = self._site
        if not (site.uses_sieve or self._master_user):
            return []
        text = dovecot.delivery_text(site) if site.uses_sieve else ""
        text += dovecot.doveadm_text(site, self._owner[1]) + self._master_user
        main = quote(str(site.dovecot.file))
        self._require_effect(text)
        lines = transaction.writing(site.dovecot.own_file, text)
        lines.append(f'[ -z "$(tail -c 1 {main})" ] || echo >> {main}')
        lines.append(f"echo '!include_try {OWN_FILE}' >> {main}  # last, so nothing overrides it")
        for folder in sorted({link.parent for link in self._links()}):
            lines.append(join(["mkdir", "-p", str(folder)]))
        for link in self._links():
            lines.append(join(["ln", "-s", str(site.sieve_folder / link.name), str(link)]))
        return lines

    def _require_effect(self, text: str) -> None:
        if not (self._site.dovecot.is_known and self._site.uses_sieve):
            return
        wired = self._site.dovecot.with_only(text)
        if lacks := dovecot.lacking(self._site, wired, "lmtp"):
            raise Problem(
                f"With mailsort's settings read last, Dovecot's LMTP would still lack"
                f" {', '.join(lacks)}. A section like `protocol !imap` overrides them: put a"
                " `protocol lmtp` section before it."
            )

    def _checks(self) -> list[str]:
        lines = [join(["postfix", "-c", str(self._site.postfix.folder), "check"])]
        if self._has_dovecot:
            lines.append(
                join(["doveconf", "-c", str(self._site.dovecot.file), "-n"]) + " >/dev/null"
            )
        return lines

    def _compile(self) -> list[str]:
        """sievec does not read what is set for LMTP alone, so it is told."""
        site = self._site
        if not site.uses_sieve:
            return []
        sievec = ["sievec", "-c", str(site.dovecot.file)]
        if site.config.sieve:
            sievec += ["-P", dovecot.PLUGIN]
        sievec += ["-x", " ".join(f"+{name}" for name in dovecot.extensions(site))]
        return [join([*sievec, str(path)]) for path in site.scripts]

    def _reload(self) -> list[str]:
        lines = [join(["postfix", "-c", str(self._site.postfix.folder), "reload"])]
        if self._has_dovecot:
            lines.insert(0, join(["doveadm", "-c", str(self._site.dovecot.file), "reload"]))
        return lines
