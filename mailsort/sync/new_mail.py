"""Tell mail that was just delivered to INBOX from mail that was copied there.

A message counts as delivered only if three things hold. The server stored it at the time in its
newest Received header. It is not older than the mail that INBOX got before it. It is not from
before the last sync, which would have seen it. In doubt, it stays in INBOX.
"""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from mailsort.mail.arrival import Times
from mailsort.sync.account import Account

log = logging.getLogger(__name__)

_SLACK_SECONDS = 300  # for a queue, and between the clocks of one provider's servers
_LAG_SECONDS = 1800  # for this machine's clock against the server's
_STEADY_SECONDS = 1200  # a longer time between two syncs may be a jump of the clock


class Candidate(NamedTuple):
    """A copy in INBOX, of a delivery that the ledger does not know."""

    ref: str
    identity: str
    times: Times
    is_old: bool  # it was there before the folder was first looked at


def note(account: Account, found: list[Candidate], listed: Iterable[str]) -> None:
    """`listed` is INBOX's references, in the order in which it got them."""
    arrivals, now = account.ledger.arrivals, account.now
    since, passed_over = arrivals.since, []
    if since > now + _SLACK_SECONDS:  # the clock has been put back
        since = now - _LAG_SECONDS
    by_ref, newest = {one.ref: one for one in found}, 0.0
    for one in (by_ref[ref] for ref in listed if ref in by_ref):
        stored, came = one.times.stored, one.times.received or one.times.written or 0.0
        if abs(stored - came) <= _SLACK_SECONDS and stored >= max(since, newest - _SLACK_SECONDS):
            arrivals.add(one.identity, stored)
            newest = max(newest, min(stored, now))
        elif not one.is_old:
            passed_over.append(one)
    if not since:
        return
    if passed_over:
        what = "%s: %d message(s) in INBOX were not just delivered, going by their times, and stay"
        log.info(what, account.user.address, len(passed_over))
    if newest or passed_over:
        arrivals.passed_over = 0 if newest else arrivals.passed_over + len(passed_over)
    elapsed = now - arrivals.looked
    if 0 < elapsed <= _STEADY_SECONDS:
        since = max(since, min(since + elapsed, now - _LAG_SECONDS))
    arrivals.advance(max(since, newest - _LAG_SECONDS), now)
