"""What Ana and Bob do on the page during a soak run. A fault may cut any visit short."""

import re
from contextlib import suppress
from http.client import HTTPException

from mailsort.mail import wire
from mailsort.state.ledger import opened
from tests.soak import site
from tests.soak.counting import HANG_SECONDS
from tests.support import page
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

_SCREENS = ("/moved", "/folders", "/settings", "/profile", "/moved?q=private")


class Visitors:
    def __init__(self, ready, tried, fileable):
        """`tried` gains each message that Ana tries to move. She moves only `fileable` ones."""
        self._site, self._tried, self._fileable = ready, tried, fileable
        self.filed, self.undone = set(), set()  # as the page has confirmed
        self.screens = self.leaks = self.errors = self._turns = 0
        self.await_page()
        self._visitors = {
            address: page.Visitor(ready.page).sign_in(ready.links[address])
            for address in (ANA, BOB)
        }
        with opened(ready.ana.user, wait=120) as ledger:
            [self.folder] = (f.id for f in ledger.folders.present() if f.name == site.FILED_IN)

    def await_page(self):
        def answers():
            with suppress(OSError, HTTPException):
                return page.Visitor(self._site.page).get("/sign-in")

        wait_until(answers, HANG_SECONDS)

    def act(self, spared):
        self._turns += 1
        with suppress(OSError, HTTPException):
            self._file(spared, is_undone=self._turns % 2 == 0)
            for address, other in ((ANA, BOB), (BOB, ANA)):
                self._ask(address, "GET", _SCREENS[self._turns % len(_SCREENS)])
                self._ask(address, "GET", f"/message/{wire.identity(self._site.private[other])}")

    def _file(self, spared, is_undone):
        listed = self._ask(ANA, "GET", "/").values("message")
        free = sorted(self._fileable.intersection(listed) - self._tried - spared)
        if not free:
            return
        self._tried.add(identity := free[-1])
        done = self._do(act="belongs", message=identity, folder=self.folder, seen_in=1)
        if f"Filed 1 message in {site.FILED_IN}" not in done.text:
            return
        self.filed.add(identity)
        if is_undone and done.values("mark"):
            self.filed.remove(identity)  # until there is an answer, it may be either way
            undone = self._do(act="undo", steps=done.values("steps"), mark=done.values("mark"))
            if "Put 1 message back in INBOX" in undone.text:
                self.undone.add(identity)
            elif undone.status == 422:
                self.filed.add(identity)

    def _do(self, **fields):
        return self._ask(ANA, "POST", "/do", {"key": self._visitors[ANA].key} | fields)

    def _ask(self, address, method, url, fields=None):
        answer = self._visitors[address].ask(method, url, fields)
        others = (
            text for one, texts in self._site.own_texts.items() if one != address for text in texts
        )
        self.leaks += any(re.search(rf"\b{re.escape(text)}", answer.html) for text in others)
        self.screens += answer.status == 200
        self.errors += answer.status == 500
        return answer
