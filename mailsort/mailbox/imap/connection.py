"""One IMAP connection, logged in. Only this module speaks to IMAPClient, and to imaplib under it.

Every failure is an OSError or a Problem. There is no way here to send a bare EXPUNGE or a CLOSE,
or to fetch without PEEK. Mailboxes are named as the server spells them, and are always quoted.
"""

import imaplib
import re
import socket
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from mailsort import __version__, credentials, limits
from mailsort.errors import Problem
from mailsort.mail import wire
from mailsort.mailbox.imap import complaints, idling, responses
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.imap.responses import Entry, Status
from mailsort.mailbox.protocol import Declined, Unavailable
from mailsort.state import resting
from mailsort.state.refusals import LoginRefused

TIMEOUT_SECONDS = 60  # of silence from the server
OPENING_BYTES = 230_000  # nearly always enough for a message's identity and its text

Part = Literal["header", "opening", "start"]
_SECTIONS = {  # as each part is asked for, and as the answer names it
    "header": ("[HEADER]", b"BODY[HEADER]"),
    "opening": (f"[]<0.{OPENING_BYTES}>", b"BODY[]<0>"),
    "start": (f"[]<0.{limits.READ_BYTES}>", b"BODY[]<0>"),
}
_EVENTS = "(MessageNew MessageExpunge FlagChange)"
_FOLDER_EVENTS = "(MessageNew MessageExpunge FlagChange MailboxName)"
_NEWS = {"EXISTS", "EXPUNGE", "FETCH", "VANISHED"}

imaplib._MAXLINE = 2**26  # type: ignore[attr-defined]  # a search lists a folder on one line


class Message(NamedTuple):
    raw: bytes
    stored: float
    flags: frozenset[str]
    size: int


class Namespaces(NamedTuple):
    own: str  # the prefix of the user's folders
    others: tuple[str, ...]  # of shared, public and virtual ones


class Connection:
    def __init__(self, login: Login) -> None:
        self._login, self.is_open = login, False
        self.selected: tuple[str, bool] | None = None  # a mailbox, and whether it can be changed
        self._validity, self.keeps_keywords = "", False  # of the selected mailbox
        self.size = 0  # how many messages that holds
        self.has_news = False  # the server has told of a change there, during some command
        self._validities: dict[str, str] = {}
        self.require_no_rest()
        with login.guard.attempt() if login.guard else nullcontext():
            secret = login.secret()
            try:
                self._connect()
                self._log_in(secret)
            except BaseException:
                self.abandon()
                raise

    def require_no_rest(self) -> None:
        if self._login.state and (rest := resting.current(self._login.state)):
            raise rest

    def _connect(self) -> None:
        endpoint, ca_file = self._login.endpoint, self._login.credentials.ca_file
        needs_starttls = endpoint.needs_starttls(ca_file)
        context = credentials.tls_context(ca_file) if endpoint.is_tls or needs_starttls else None
        with self._failures():
            self._client = IMAPClient(
                endpoint.host,
                endpoint.port,
                ssl=endpoint.is_tls,
                ssl_context=context,
                timeout=TIMEOUT_SECONDS,
            )
            self.is_open, self._imap = True, self._client._imap
            self._imap.debug = 0  # or it hands every line to a logger, the password's too
            self._client.folder_encode = self._client.normalise_times = False
            self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if needs_starttls and "STARTTLS" not in self._imap.capabilities:
                raise Problem(
                    f"{endpoint} offers no STARTTLS, so the password is not sent. Use imaps://."
                )
            if needs_starttls:
                self._client.starttls(context)

    def _log_in(self, secret: str) -> None:
        login = self._login
        with self._failures():
            try:
                self._authenticate(secret)
            except LoginError as error:
                said = _said(error).replace(secret, "...")
                has_hung_up = isinstance(error.__context__, imaplib.IMAP4.abort)
                if complaints.login_may_pass(said, has_hung_up):
                    raise ConnectionError(said) from None
                what = "token" if login.credentials.token_command else "password"
                raise LoginRefused(
                    f"The login of {login} was refused: {said.rstrip('.')}. Correct the {what}."
                ) from None
            self._imap.untagged_responses.clear()  # capabilities from before the login
            [offered, *_] = self._run("CAPABILITY")["CAPABILITY"]
            self._capabilities = set(offered.decode(errors="replace").upper().split())
        if self.offers("ID"):  # RFC 2971; NetEase opens no folder without it
            with suppress(Declined, Unavailable), self._failures():
                self._run("ID", f'("name" "mailsort" "version" "{__version__}")')

    def _authenticate(self, secret: str) -> None:
        client, login = self._client, self._login
        if login.credentials.token_command:
            answers = iter([credentials.xoauth2(login.name, secret)])
            client.sasl_login("XOAUTH2", lambda _: next(answers, ""))
        elif login.master_user:
            client.plain_login(login.master_user, secret, login.name)
        else:
            self._give_password(secret)

    def _give_password(self, secret: str) -> None:
        """LOGIN comes first, since some servers offer AUTH=PLAIN and then refuse it."""
        name, offered = self._login.name, self._imap.capabilities
        is_plain_text = (name + secret).isascii() and (name + secret).isprintable()
        has_plain = "AUTH=PLAIN" in offered
        if is_plain_text and not (has_plain and "LOGINDISABLED" in offered):
            try:
                self._client.login(responses.quoted(name.encode()).decode(), secret)
                return
            except LoginError as error:
                if not (has_plain and complaints.refuses_the_mechanism(_said(error))):
                    raise
        if not has_plain:
            raise Problem(f"{self._login.endpoint} takes only logins and passwords in plain ASCII.")
        self._client.plain_login(name, secret)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """After any failure but a plain NO or BAD, the connection is given up."""
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            self.abandon()
            setting = "ca_file" if self._login.state else "$SSL_CERT_FILE"
            raise Problem(
                f"The certificate of {self._login.endpoint} is not trusted: {error.verify_message}."
                f" Check the server's name, or name its issuer's PEM file in {setting}."
            ) from None
        except (OSError, ValueError, LookupError, imaplib.IMAP4.error) as error:
            said = f"IMAP for {self._login}: {self._farewell() or _said(error)}"
            if (rest := complaints.rest_asked_for(said)) and self._login.state:
                self.abandon()
                raise resting.begin(self._login.state, said, *rest) from None
            if type(error) is imaplib.IMAP4.error and self.is_open and not rest:
                if re.match(r"\w+ failed: ", str(error)) and not complaints.may_pass(said):
                    raise Declined(said) from None
                raise Unavailable(said) from None
            self.abandon()
            if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
                said += ". That port may not start with TLS: try imap://, which uses STARTTLS."
            if isinstance(error, TimeoutError):
                raise TimeoutError(said) from None
            raise ConnectionError(said) from None

    def _farewell(self) -> str:
        said = self._imap.untagged_responses.get("BYE") if self.is_open else None
        return wire.one_line(f"BYE {said[-1].decode(errors='replace')}")[:300] if said else ""

    def _run(self, verb: str, *arguments: str | bytes) -> dict[str, Any]:
        """Returns the untagged responses that have come since they were last taken."""
        imaplib.Commands.setdefault(verb, ("AUTH", "SELECTED"))
        result, [text] = self._imap._simple_command(verb, *arguments)
        if result != "OK":
            raise imaplib.IMAP4.error(f"{verb} failed: {text.decode(errors='replace')}")
        found = dict(self._imap.untagged_responses)
        self._imap.untagged_responses.clear()
        self.has_news |= not _NEWS.isdisjoint(found)
        self.size = int(found.get("EXISTS", [self.size])[-1])
        return found

    def offers(self, capability: str) -> bool:
        return capability in self._capabilities

    def namespaces(self) -> Namespaces:
        if not self.offers("NAMESPACE"):
            return Namespaces("", ())
        with self._failures():
            kinds = self._client.namespace()
            own, other, shared = (
                [prefix.decode(errors="replace") for prefix, _ in kind or ()] for kind in kinds
            )
        first = min(own, key=lambda prefix: prefix[:-1].upper() not in ("", "INBOX"), default="")
        return Namespaces(first, tuple(p for p in (*own, *other, *shared) if len(p) > len(first)))

    @property
    def _status_items(self) -> str:
        modseq = " HIGHESTMODSEQ" if self.offers("CONDSTORE") else ""
        return f"(UIDVALIDITY UIDNEXT MESSAGES UNSEEN{modseq})"

    def mailboxes(self) -> tuple[list[Entry], dict[str, Status]]:
        """With the statuses, where they come in the same round trip (RFC 5819)."""
        options = []
        if self.offers("LIST-EXTENDED") and self.offers("SPECIAL-USE"):
            options.append("SPECIAL-USE")
        if self.offers("LIST-STATUS"):
            options.append(f"STATUS {self._status_items}")
        returning = [f"RETURN ({' '.join(options)})"] if options else []
        with self._failures():
            found = self._run("LIST", '""', '"*"', *returning)
            statuses = responses.statuses(found.get("STATUS", ()))
            for mailbox, status in statuses.items():
                self._note_validity(mailbox, status.get("UIDVALIDITY"))
            return responses.entries(found["LIST"]), statuses

    def _note_validity(self, mailbox: str, validity: object) -> str:
        """Some servers leave it out of some answers. Of one that never tells it, it is 0."""
        if validity:
            self._validities[mailbox] = str(validity)
        return self._validities.get(mailbox, "0")

    def status(self, mailbox: str) -> Status:
        with self._failures():
            found = self._run("STATUS", _quoted(mailbox), self._status_items)
            statuses = responses.statuses(found.get("STATUS", ()))
        status = statuses.get(mailbox) or next(iter(statuses.values()), {})
        self._note_validity(mailbox, status.get("UIDVALIDITY"))
        return status

    def inbox_guid(self) -> str:
        """Empty where the server does not know the item."""
        with self._failures():
            try:
                found = self._run("STATUS", "INBOX", "(X-GUID)")
            except imaplib.IMAP4.error as error:
                if "command error: BAD" in str(error):
                    return ""
                raise
            return responses.statuses(found["STATUS"])["INBOX"].get("X-GUID", "")

    def select(self, mailbox: str, to_change: bool = False) -> str:
        """Returns its UIDVALIDITY."""
        self.selected = None
        with self._failures():
            try:
                found = self._client.select_folder(mailbox, readonly=not to_change)
            except imaplib.IMAP4.readonly:
                self._imap.untagged_responses.clear()
                raise imaplib.IMAP4.error("SELECT failed: the folder is read-only") from None
            self._imap.untagged_responses.clear()
            self.selected, self.size = (mailbox, to_change), found.get(b"EXISTS", 0)
            self.keeps_keywords = b"\\*" in found.get(b"PERMANENTFLAGS", ())
        if not (found.get(b"UIDVALIDITY") or mailbox in self._validities):
            self.status(mailbox)
        self._validity = self._note_validity(mailbox, found.get(b"UIDVALIDITY"))
        return self._validity

    def keep_selected(self, mailbox: str, to_change: bool = False) -> str:
        """Returns its UIDVALIDITY."""
        if self.selected in ((mailbox, True), (mailbox, to_change)):
            return self._validity
        return self.select(mailbox, to_change)

    def catch_up(self) -> None:
        """With what other clients have done in the selected mailbox."""
        with self._failures():
            self._run("NOOP")

    def unselect(self) -> None:
        """The status of a selected mailbox may be out of date (RFC 3501 §6.3.10)."""
        if self.selected and self.offers("UNSELECT"):
            with self._failures():
                self._client.unselect_folder()
        elif self.selected:
            with suppress(Declined, Unavailable):  # a SELECT that fails leaves none selected
                self.select("mailsort-no-such-folder")
        self.selected = None

    def search(self, *keys: str) -> set[int]:
        with self._failures():
            lines = self._run("UID", "SEARCH", *keys).get("SEARCH", ())
            return {int(uid) for line in lines for uid in (line or b"").partition(b"(")[0].split()}

    def fetch(self, uids: Sequence[int], part: Part) -> dict[int, Message]:
        """Those that are gone are left out."""
        (asked, answered), messages = _SECTIONS[part], {}
        with self._failures():
            found = self._client.fetch(
                uids, ["FLAGS", "INTERNALDATE", "RFC822.SIZE", f"BODY.PEEK{asked}"]
            )
            for uid, items in found.items():
                raw, stored = items.get(answered) or items.get(b"BODY[]"), 0.0
                if items.get(b"INTERNALDATE"):
                    stored = items[b"INTERNALDATE"].timestamp()
                if raw:  # one that another client has just expunged may come back empty
                    messages[uid] = Message(
                        raw, stored, _flags(items), items.get(b"RFC822.SIZE", 0)
                    )
        return messages

    def piece(self, uid: int, start: int, size: int) -> tuple[bytes, int] | None:
        """Some of a message's bytes, and how many it has. None if it is gone."""
        with self._failures():
            items = self._client.fetch([uid], ["RFC822.SIZE", f"BODY.PEEK[]<{start}.{size}>"]).get(
                uid
            )
            if not items:
                return None
            return items.get(b"BODY[]<%d>" % start) or b"", items[b"RFC822.SIZE"]

    def flags(self, uids: Sequence[int]) -> dict[int, frozenset[str]]:
        """In lower case."""
        with self._failures():
            return {uid: _flags(items) for uid, items in self._client.fetch(uids, "FLAGS").items()}

    def transfer(self, verb: str, uids: Sequence[int], mailbox: str) -> tuple[str, dict[int, int]]:
        """MOVE or COPY. Returns the target's UIDVALIDITY and each new UID, if the server tells."""
        with self._failures():
            found = self._run("UID", verb, _joined(uids), _quoted(mailbox))
        return responses.new_uids(found.get("COPYUID", ()))

    def store(self, uids: Sequence[int], flag: str, is_set: bool = True) -> None:
        with self._failures():
            self._run("UID", "STORE", _joined(uids), f"{'-+'[is_set]}FLAGS.SILENT", f"({flag})")

    def readers(self, mailbox: str) -> set[str]:
        """Who has the right to read it (RFC 4314 §3.3)."""
        with self._failures():
            return responses.readers(self._run("GETACL", _quoted(mailbox)).get("ACL", ()))

    def expunge(self, uids: Sequence[int]) -> None:
        """Those of these that are flagged as deleted, and no others."""
        with self._failures():
            self._run("UID", "EXPUNGE", _joined(uids))

    def create(self, mailbox: str) -> None:
        with self._failures():
            self._client.create_folder(mailbox)
            self._client.subscribe_folder(mailbox)

    def subscribe(self, mailbox: str) -> None:
        with self._failures():
            self._run("SUBSCRIBE", _quoted(mailbox))

    def unsubscribe(self, mailbox: str) -> None:
        with self._failures():
            self._run("UNSUBSCRIBE", _quoted(mailbox))

    def rename(self, mailbox: str, new: str) -> None:
        with self._failures():
            self._run("RENAME", _quoted(mailbox), _quoted(new))

    def delete(self, mailbox: str) -> None:
        with self._failures():
            self._run("DELETE", _quoted(mailbox))

    def append(
        self, mailbox: str, raw: bytes, read: bool, arrived: float | None
    ) -> tuple[str, int]:
        """Returns the UIDVALIDITY and the new UID, which is 0 if the server does not tell."""
        time = None if arrived is None else datetime.fromtimestamp(arrived, UTC)
        with self._failures():
            answer = self._client.append(mailbox, raw, ["\\Seen"] if read else [], time)
        return responses.appended(answer)

    def notify(self) -> bool:
        """Ask to hear of changes in every folder (RFC 5465). Returns whether the server will."""
        if not self.offers("NOTIFY"):
            return False
        with suppress(Declined), self._failures():
            self._run("NOTIFY", f"SET (selected {_EVENTS}) (personal {_FOLDER_EVENTS})")
            return True
        return False

    def idle(self, seconds: float, on_news: Callable[[bytes], None]) -> None:
        with self._failures():
            idling.idle(self._client.socket(), seconds, TIMEOUT_SECONDS, on_news)

    def interrupt(self) -> None:
        """From any thread. Whatever the connection is waiting for fails."""
        with suppress(OSError):
            socket.socket.shutdown(self._client.socket(), socket.SHUT_RDWR)

    def abandon(self) -> None:
        if self.is_open:
            self.is_open = False
            with suppress(OSError):
                self._client.shutdown()

    def close(self) -> None:
        with suppress(OSError), self._failures():
            if self.is_open:
                self._client.logout()
        self.abandon()


def _quoted(mailbox: str) -> bytes:
    if not mailbox.isprintable():
        raise ValueError("a folder's name has a control character")
    return responses.quoted(mailbox.encode("ascii"))


def _flags(items: dict[bytes, Any]) -> frozenset[str]:
    flags = (flag for flag in items.get(b"FLAGS", ()) if isinstance(flag, bytes))
    return frozenset(flag.decode(errors="replace").lower() for flag in flags)


def _joined(uids: Sequence[int]) -> str:
    if not uids:
        raise ValueError("no message is named")
    return ",".join(map(str, uids))


def _said(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return wire.one_line(re.sub(r"^b(['\"])(.*)\1$", r"\2", text))[:300]
