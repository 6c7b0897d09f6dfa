"""Imitations of hosted providers, in front of a real Dovecot. No provider itself is run.

Each does what its documentation, or other programs' bug reports, say of it.
"""

import re
from email.utils import parseaddr

from aiosmtpd.smtp import AuthResult

from tests.support import mail
from tests.support.daemon import Sink
from tests.support.imap_servers import PASSWORD
from tests.support.proxy import Proxy

_CAPABILITIES = re.compile(rb"(?<=CAPABILITY )[^\]\r\n]*")
_STATUS_OF_INBOX = re.compile(rb'\* STATUS "?INBOX"? \(.*\)')


class Provider(Proxy):
    offers = "IMAP4rev1 AUTH=PLAIN UIDPLUS MOVE IDLE NAMESPACE UNSELECT"
    folder_prefix = ""  # of the user's own folders

    def __init__(self, target):
        super().__init__(target)
        self.meddle, self.rewrite = self.on_command, self._rewrite

    def furnish(self, box):
        """Give a new account what the provider puts in it."""

    def on_storing(self, box, raw, name):
        """The provider has just stored a message."""

    def on_command(self, command):
        return None

    def on_answer(self, data):
        return data

    def _rewrite(self, data):
        return self.on_answer(_CAPABILITIES.sub(self.offers.encode(), data))


class Gmail(Provider):
    """Every message is also in All Mail. Past a day's downloads it hangs up, and refuses logins."""

    offers = f"{Provider.offers} CONDSTORE LIST-EXTENDED LIST-STATUS SPECIAL-USE ID"
    all_mail, allowance, downloaded = "[Gmail]/All Mail", float("inf"), 0

    def count(self, data):
        self.downloaded += len(data)

    def furnish(self, box):
        for name in ("All Mail", "Important", "Starred", "Sent Mail", "Spam", "Trash"):
            box.folder(f"[Gmail]/{name}")

    def on_storing(self, box, raw, name):
        box.imap.copy(box.select(raw, name), self.all_mail)

    def on_command(self, command):
        if self.downloaded <= self.allowance or command == "CAPABILITY":
            return None
        if command.startswith(("LOGIN", "AUTHENTICATE")):
            return "NO [ALERT] Account exceeded command or bandwidth limits. (Failure)"
        return "* BYE [OVERQUOTA] Account exceeded command or bandwidth limits."


class Microsoft365(Provider):
    """INBOX's status is stale while it is selected, and new mail is told of during any command but
    IDLE. It keeps no keywords, and lists folders that hold no mail."""

    is_throttling = False

    def furnish(self, box):
        for name in ("Calendar", "Calendar/Birthdays", "Contacts", "Tasks", "Sync Issues"):
            for _ in range(15 if name == "Calendar" else 1):
                box.put(name, mail.of_kind("invoice"))

    def on_command(self, command):
        own = self.own
        own.is_idling = command == "IDLE"
        if command.startswith(("SELECT", "EXAMINE", "UNSELECT")):
            own.has_inbox, own.status = "INBOX" in command, None
        if command.startswith("AUTHENTICATE PLAIN"):
            return "NO AUTHENTICATE failed."
        if "$Mailsort" in command:
            return "BAD Command Argument Error. 11"
        if self.is_throttling and not command.startswith(("CAPABILITY", "LOGIN", "LOGOUT")):
            return "BAD Request is throttled. Suggested Backoff Time: 300000 milliseconds"
        return None

    def on_answer(self, data):
        own = vars(self.own)
        if own.get("is_idling"):
            own["news"] = own.get("news", b"") + b"".join(re.findall(rb"\* \d+ EXISTS\r\n", data))
            return re.sub(rb"\* \d+ \w+.*\r\n", b"", data)
        if own.get("has_inbox") and (found := _STATUS_OF_INBOX.search(data)):
            own["status"] = own["status"] or found[0]
            data = data.replace(found[0], own["status"])
        return own.pop("news", b"") + data.replace(b" \\*)]", b")]")


class ICloud(Provider):
    """It has no MOVE, and lists a folder that cannot be opened."""

    offers = "IMAP4rev1 AUTH=PLAIN UIDPLUS IDLE NAMESPACE"

    def furnish(self, box):
        box.folder("Broken")

    def on_command(self, command):
        if re.match('(SELECT|EXAMINE) "Broken"', command):
            return "NO [NONEXISTENT] Mailbox does not exist"
        return None


class Yahoo(Provider):
    """No FETCH gets twelve old messages, nor any set that names one. Its COPYUID is malformed."""

    def furnish(self, box):
        for _ in range(12):
            box.put("INBOX", mail.of_kind("personal"), days_ago=900)

    def on_command(self, command):
        if command.startswith(("SELECT", "EXAMINE")):
            self.own.has_inbox = "INBOX" in command
        if (found := re.match(r"UID FETCH ([\d,]+)", command)) and self.own.has_inbox:
            is_lost = min(map(int, found[1].split(","))) <= 12
            return (
                "NO [UNAVAILABLE] UID FETCH Server error - Please try again later" * is_lost or None
            )
        return None

    def on_answer(self, data):
        return re.sub(rb"\[COPYUID (\d+) \S+ \S+\]", rb"[COPYUID \1  ]", data)


class NetEase(Provider):
    """It opens no folder before ID, has no IDLE, and tells no UIDVALIDITY in a status."""

    offers = "IMAP4rev1 AUTH=PLAIN UIDPLUS ID"

    def on_command(self, command):
        self.own.has_id = command.startswith("ID ") or vars(self.own).get("has_id")
        if command.startswith(("SELECT", "EXAMINE")) and not self.own.has_id:
            return "NO SELECT Unsafe Login. Please contact kefu@188.com for help"
        return None

    def on_answer(self, data):
        return re.sub(rb"(\* STATUS .*?)UIDVALIDITY \d+ ?", rb"\1", data)


class ProtonBridge(Provider):
    """Folders are made only under Folders. A MOVE into a label keeps the original."""

    folder_prefix = "Folders/"

    def furnish(self, box):
        for _ in range(30):
            box.put("Labels/Money", mail.of_kind("invoice"))

    def on_command(self, command):
        if re.match(r'UID MOVE \S+ "Labels/', command):
            return command.replace("MOVE", "COPY", 1).encode()
        if command.startswith("CREATE") and not command.startswith('CREATE "Folders/'):
            return "NO invalid mailbox name: operation not allowed"
        return None


class Submission(Sink):
    """It wants a login, and sends only mail whose From is the user."""

    def __init__(self):
        def authenticate(server, session, envelope, mechanism, data):
            return AuthResult(success=data.password.decode() == PASSWORD, handled=False)

        super().__init__(authenticator=authenticate, auth_require_tls=False, auth_required=True)

    async def handle_DATA(self, server, session, envelope):
        authors = mail.parsed(envelope.content).get_all("From")
        if [parseaddr(author)[1] for author in authors] != [mail.ANA]:
            return "554 5.2.252 SendAsDenied"
        return await super().handle_DATA(server, session, envelope)
