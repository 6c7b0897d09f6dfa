"""Where and how Dovecot keeps users' mail and Sieve scripts, as its settings tell."""

import glob
import posixpath
import re

from mailsort.admin.servers.doveconf import Section
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.config import Server
from mailsort.errors import Problem

_LOWER = r"(?: ?\| ?lower)?"
_VARIABLES = {
    "local": rf"%L?n|%\{{(?:user{_LOWER} ?\| ?)?username{_LOWER}\}}",
    "domain": rf"%L?d|%\{{(?:user{_LOWER} ?\| ?)?domain{_LOWER}\}}",
    "user": rf"%L?u|%\{{user{_LOWER}\}}",
    "home": r"^~|%h|%\{home\}",
}
# What follows the path in 2.3's mail_location, by its name in 2.4.
_LOCATION_OPTIONS = {
    "LAYOUT": "mailbox_list_layout",
    "INBOX": "mail_inbox_path",
    "DIRNAME": "mailbox_directory_name",
    "FULLDIRNAME": "mailbox_directory_name",
    "MAILBOXDIR": "mailbox_root_directory_name",
}


class Storage:
    def __init__(self, dovecot: Dovecot) -> None:
        self._version, self._settings = dovecot.version, dovecot.delivery
        self._everywhere = [dovecot.settings, *dovecot.settings.all("protocol")]
        namespaces = self._settings.all("namespace")
        self._namespace = next((n for n in namespaces if n.get("inbox") == "yes"), Section())
        self._userdb = _userdb_fields(self._settings)
        self._mail = self._mail_2_3() if self._version == "2.3" else self._mail_2_4()

    def _mail_2_3(self) -> dict[str, str]:
        location = self._namespace.get("location") or self._userdb.get("mail")
        driver, _, rest = (location or self._settings.get("mail_location")).partition(":")
        path, *options = rest.split(":")
        mail = {"mail_driver": driver, "mail_path": path}
        for option in options:
            name, _, value = option.partition("=")
            mail[_LOCATION_OPTIONS.get(name, name)] = value
        if "listescape" in self._settings.listed("mail_plugins"):
            escape = self._settings.one("plugin").get("listescape_char") or "\\"
            mail["mailbox_list_storage_escape_char"] = escape
        return mail

    def _mail_2_4(self) -> dict[str, str]:
        settings = self._settings.under(self._settings.one("maildir")).under(self._namespace)
        mail = {name: settings.get(name) for name in settings.values} | self._userdb
        if mail.get("mail_driver") == "maildir":
            mail.setdefault("mail_path", "~/Maildir")
        if mail.get("mail_inbox_path") == "":
            is_nested = mail.get("mailbox_list_layout") == "fs"
            mail["mail_inbox_path"] = "INBOX" if is_nested else ".INBOX"
        return mail

    def require_readable(self) -> None:
        """Raises a Problem where the mail is not in plain Maildirs."""
        if self._mail.get("mail_driver", "") not in ("", "maildir"):
            raise Problem(f"Dovecot stores mail as {self._mail['mail_driver']}.")
        if self._layout not in ("maildir++", "fs") or any(
            self._mail.get(f"mailbox_{kind}_name") for kind in ("directory", "root_directory")
        ):
            raise Problem("Dovecot has neither of the Maildir layouts that mailsort reads.")
        if "mail_crypt" in self._settings.listed("mail_plugins"):
            raise Problem("Dovecot encrypts the mail with mail_crypt.")

    def maildir(self) -> str:
        """As mailsort's config writes it. Raises a Problem where the settings do not tell."""
        self.require_readable()
        if self.has_only_system_users:
            raise Problem("Dovecot's users are system users, who each own their mail.")
        if pattern := self._full_pattern(self._mail.get("mail_path", "")):
            return pattern
        raise Problem(
            "Dovecot's settings do not say where each user's Maildir is, or its path has more in"
            " it than their address."
        )

    @property
    def has_only_system_users(self) -> bool:
        drivers = {userdb.get("driver", userdb.label) for userdb in self._settings.all("userdb")}
        return drivers == {"passwd"} and "uid" not in self._userdb

    @property
    def owner(self) -> tuple[str, str] | None:
        """The mail user and group, where the settings name them."""
        user = self._userdb.get("uid") or self._settings.get("mail_uid")
        group = self._userdb.get("gid") or self._settings.get("mail_gid")
        return (user, group or user) if user and "%" not in user else None

    @property
    def userdb_names_owner(self) -> bool:
        return "uid" in self._userdb

    @property
    def own_script(self) -> str:
        """A user's active Sieve script, as a pattern with {home}. Empty if it is not a file."""
        if self._version == "2.3":
            location = self._settings.one("plugin").get("sieve") or "~/.dovecot.sieve"
            path, *options = location.removeprefix("file:").split(";")
            active = dict(option.partition("=")[::2] for option in options).get("active", path)
            if re.match(r"\w+:", path):
                return ""
        else:
            scripts = self._settings.all("sieve_script")
            personal = [s for s in scripts if s.get("type", "personal") == "personal"]
            script = personal[0] if personal else Section()
            active = script.get("active_path") or script.get("path") or "~/.dovecot.sieve"
            if script.get("driver", "file") != "file":
                return ""
        if posixpath.basename(active) == "sieve" or self._names_folders(active):
            active = "~/.dovecot.sieve"  # that was the folder of scripts, with the usual link
        pattern = _pattern(active)
        return pattern if not pattern or pattern[0] in "/{" else f"{{home}}/{pattern}"

    def _names_folders(self, path: str) -> bool:
        """Dovecot too looks at the disk, to tell a folder of scripts from a script."""
        pattern = re.sub(r"\{\w+\}", "*", glob.escape(self._full_pattern(path)))
        found = glob.glob(pattern) if pattern else []
        return bool(found) and all(map(posixpath.isdir, found))

    def server(self, maildir: str) -> Server:
        if not maildir:  # IMAP tells the rest
            return Server(expunged=self._expunged())
        default_separator = "/" if self._layout == "fs" else "."
        return Server(
            separator=self._namespace.get("separator") or default_separator,
            prefix=self._namespace.get("prefix"),
            layout="fs" if self._layout == "fs" else "maildir++",
            escape=self._mail.get("mailbox_list_storage_escape_char", "")[:1],
            inbox=self._inbox(maildir),
            special_use=tuple(self._special_use()),
            expunged=self._expunged(),
        )

    @property
    def _layout(self) -> str:
        return self._mail.get("mailbox_list_layout", "maildir++").lower()

    def _inbox(self, maildir: str) -> str:
        path = self._mail.get("mail_inbox_path", "")
        own = self._mail.get("mail_path", "").rstrip("/")
        if self._mail.get("mail_driver") != "maildir" or not path:
            return ""
        if own and f"{path}/".startswith(f"{own}/"):
            path = "." + path.removeprefix(own)
        if path[0] in "/~%":
            pattern = self._full_pattern(path)
            if not pattern:
                raise Problem(f"mailsort cannot tell where each user's INBOX is from {path}.")
        else:
            pattern = posixpath.normpath(posixpath.join(maildir, path))
        return "" if pattern == posixpath.normpath(maildir) else pattern

    def _special_use(self) -> list[tuple[str, str]]:
        prefix, uses = self._namespace.get("prefix"), []
        for mailbox in self._settings.all("mailbox") + self._namespace.all("mailbox"):
            name = prefix + mailbox.get("name", mailbox.label)
            uses += [(name, use) for use in mailbox.listed("special_use")]
        return uses

    def _expunged(self) -> str:
        """It is often set for IMAP alone."""
        for settings in self._everywhere:
            name = settings.one("plugin").get("lazy_expunge") or settings.get(
                "lazy_expunge_mailbox"
            )
            if name:
                return name
        return self._mail.get("lazy_expunge_mailbox", "")

    def _full_pattern(self, path: str) -> str:
        home = self._userdb.get("home") or self._settings.get("mail_home")
        pattern = _pattern(path).replace("{home}", _pattern(home) or "?")
        return posixpath.normpath(pattern) if pattern.startswith("/") else ""


def _pattern(path: str) -> str:
    """With Dovecot's variables as placeholders. Empty if it has one that mailsort does not know."""
    for name, forms in _VARIABLES.items():
        path = re.sub(forms, f"{{{name}}}", path)
    return "" if "%" in path else path


def _userdb_fields(settings: Section) -> dict[str, str]:
    """What the user databases say of every user. The first one that says it wins."""
    fields: dict[str, str] = {}
    for userdb in reversed(settings.all("userdb")):
        static = userdb.get("args") if userdb.get("driver") == "static" else ""
        words = f"{userdb.get('default_fields')} {static} {userdb.get('override_fields')}".split()
        fields |= dict(word.partition("=")[::2] for word in words)
        listed = userdb.one("fields")
        fields |= {name.removesuffix(":default"): listed.get(name) for name in listed.values}
    return fields
