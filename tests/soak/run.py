"""One soak run: mail, a user's acts and faults, in rounds, and then the count.

Each round has one fault. It strikes while mail is on its way and Ana is at work, and is mended once
more mail has been tried and she has acted again. So a slow machine runs the same rounds as a fast
one, and only takes longer.
"""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from mailsort.mail import wire
from tests.soak import counting, faults, sending, site
from tests.soak.client import Client
from tests.soak.counting import HANG_SECONDS
from tests.soak.site import CY
from tests.soak.visitors import Visitors
from tests.support import mail
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

HOOKS = tuple(site.WIRINGS)
_COMMANDS = 20
_ROUND_MESSAGES = 100  # or fewer, so that each kind of fault has a round
_MOST_IN_A_FAULT = 20
_MESSAGES_AN_ACT = 15


def soak(hook, filed, sent, moved_at_once, kinds=faults.FAULTS, seed=0, has_page=True):
    with site.running(hook, filed, moved_at_once, has_page) as ready:
        run = Run(hook, ready, sent, seed)
        run.go_through(kinds)
        return counting.count(run)


class Run:
    def __init__(self, hook, ready, sent, seed):
        self.hook, self.site, self.stack, self.rng = hook, ready, ready.stack, random.Random(seed)
        self.sent = [b"X-Soak: %d\n%s" % pair for pair in enumerate(sent)]
        self.flagged_by_rule = set()
        for number in range(7, len(sent), 20) if hook in site.RUNS_SIEVE else ():
            self.sent[number] = b"X-Flag-It: yes\n" + self.sent[number]
            self.flagged_by_rule.add(wire.identity(self.sent[number]))
        self.accepted, self.commands, self.faults = [], 0, Counter()
        self.tried = set()  # messages that Ana has tried to move
        self.false_drags = set()  # in ledgers that a fault has since replaced
        self.client = Client(ready, self.tried)
        hers = (raw for n, raw in enumerate(self.sent) if ANA in self._recipients(n)[1])
        self.for_ana = set(map(wire.identity, hers))
        self.visitors = Visitors(ready, self.tried, self.for_ana) if ready.page else None
        self._commands_to, self._waiting, self._attempt = ready.commands_to, [], None

    def go_through(self, kinds):
        cycles = max(1, len(self.sent) // (_ROUND_MESSAGES * len(kinds)))
        order = [fault for _ in range(cycles) for fault in self.rng.sample(kinds, len(kinds))]
        ends = [len(self.sent) * n // (len(order) + 2) for n in range(2, len(order) + 3)]
        way_in = sending.by_pipe if self.hook == "pipe" else sending.by_smtp
        with way_in(self.stack) as self._attempt, ThreadPoolExecutor(1) as ana:
            self._begin(range(ends[0]))
            for fault, start, end in zip(order, ends, ends[1:], strict=False):
                self._round(fault, range(start, end), ana)

    def _begin(self, numbers):
        """Before any fault, so that each kind of act has succeeded once."""
        self._send(numbers)
        self._catch_up()
        self._act()
        self._act()
        faults.overflow_and_move_at_once(self)

    def _round(self, fault, numbers, ana):
        share = min(len(numbers) // 3, _MOST_IN_A_FAULT)
        if self.visitors:
            self.visitors.await_page()
        calm, acts = numbers[: -2 * share], []
        for start in range(0, len(calm), _MESSAGES_AN_ACT):
            acts += [ana.submit(self._act)] if start else []
            self._send(calm[start : start + _MESSAGES_AN_ACT])
        self._catch_up()
        acts.append(ana.submit(self._act))
        self._send(numbers[-2 * share : -share])
        with fault(self):
            self._send(numbers[-share:], is_broken=True)
            acts.append(ana.submit(self._act))
            self._await_postfix()
            if fault is not faults.ledger_locked:  # the page waits for the lock
                acts[-1].result()
        self.faults[fault.__name__] += 1
        self._catch_up()
        for act in acts:
            act.result()

    def _act(self):
        self.client.act()
        if self.visitors:
            self.visitors.act(spared={*self.client.flagged, *self.flagged_by_rule})

    def _recipients(self, number):
        """Those that are named, and those that get a copy."""
        if number % 10 == 0:
            return [ANA, BOB], [ANA, BOB]
        if number % 20 == 5:
            return [CY, BOB] if self.hook == "pipe" else [CY], [CY, BOB]
        return [ANA], [ANA]

    def _send(self, numbers, is_broken=False):
        """No mail is sorted while a command waits, so commands come only with the last third."""
        every = len(self.sent) // (3 * _COMMANDS)
        first = len(self.sent) - every * _COMMANDS
        for number in numbers:
            named, reached = self._recipients(number)
            self._try(self.sent[number], named, is_broken)
            self.accepted += [(number, address) for address in reached]
            if number >= first and (number - first) % every == 0:
                line, to = f"add ana-Keywords: soak{number}word", self._commands_to
                self._try(mail.written(line, sender=ANA, to=to), [to], is_broken)
                self.commands += 1

    def _try(self, raw, to, is_broken=False):
        if left := self._attempt(raw, to, is_broken):
            self._waiting.append((raw, left))

    def _catch_up(self):
        """Send again whatever was deferred."""

        def is_all_sent():
            waiting, self._waiting = self._waiting, []
            for raw, to in waiting:
                self._try(raw, to)
            return not self._waiting

        wait_until(is_all_sent, HANG_SECONDS)
        self.stack.flush()
        self._await_postfix()

    def _await_postfix(self):
        """Until it has delivered or deferred all that it has."""
        boxes = [self.stack.root / "queue" / box for box in ("incoming", "active")]
        wait_until(lambda: not any(any(box.iterdir()) for box in boxes), HANG_SECONDS)
