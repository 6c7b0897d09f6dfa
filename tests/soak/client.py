"""What Ana does in her IMAP client during a soak run. A fault may cut any act short."""

import random
import time
from contextlib import suppress
from email.utils import formatdate

from imapclient import FLAGGED, SEEN
from imapclient.exceptions import IMAPClientError

from mailsort.mail import wire
from tests.soak import site
from tests.support import mail
from tests.support.home import DAY

_UNTOUCHED = ["UNSEEN", "UNFLAGGED", "HEADER", "X-Soak", ""]


class Client:
    def __init__(self, ready, tried):
        """`tried` gains each message that Ana tries to move."""
        self._site, self._tried, self._rng = ready, tried, random.Random(2)
        self.dragged = {}  # the folder of each confirmed drag
        self.uploaded, self.uploaded_flagged = set(), set()  # old mail; mail with a new date
        self.flagged = {}  # when each flag was confirmed
        self._turns = 0

    def act(self):
        self._turns += 1
        with suppress(IMAPClientError, OSError, KeyError), self._site.stack.imap() as imap:
            imap.select_folder("INBOX")
            for uid, identity in self._newest(imap, 1 + self._turns % 2).items():
                self._drag(imap, uid, identity, self._rng.choice(site.DRAGGED_TO))
            if not self._turns % 2:
                for uid, identity in self._newest(imap, 1).items():
                    if FLAGGED in imap.add_flags([uid], [FLAGGED]).get(uid, ()):
                        self.flagged[identity] = time.time()
            self._upload(imap, self.uploaded, days_ago=400, flags=[])
            self._upload(imap, self.uploaded_flagged, days_ago=0, flags=[FLAGGED])

    def _newest(self, imap, most):
        fetched = imap.fetch(imap.search(_UNTOUCHED)[-most:], ["BODY.PEEK[]"])
        raws = {uid: parts[b"BODY[]"] for uid, parts in fetched.items() if parts.get(b"BODY[]")}
        found = {wire.identity(raw): uid for uid, raw in raws.items()}
        return {uid: one for one, uid in found.items() if one not in self._tried}

    def _drag(self, imap, uid, identity, folder):
        """mailsort may have moved it first, and then the server has no new UID to tell."""
        self._tried.add(identity)
        # Unread mail with no verdict record, as when the disk was full, is like a rule's.
        imap.add_flags([uid], [SEEN])
        imap.move([uid], folder)
        if imap._imap.untagged_responses.pop("COPYUID", None):
            self.dragged[identity] = folder

    def _upload(self, imap, record, days_ago, flags):
        """It is like the mail of a folder that forwards."""
        came = formatdate(time.time() - days_ago * DAY)
        fields = f"Received: by old.example; {came}\nMessage-ID: <{self._turns}@{days_ago}.up>\n"
        raw = fields.encode() + self._rng.choice(self._site.like_forwarded)
        record.add(wire.identity(raw))
        imap.append("INBOX", mail.crlf(raw), flags)
