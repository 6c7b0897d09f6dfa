"""Store and fetch the changes that wait for the user to send `confirm CODE`.

One code stands for one change, or for several that are made in order.
"""

from collections.abc import Sequence

import msgspec

from mailsort.commands.change import Change
from mailsort.commands.context import Context
from mailsort.commands.refusals import NothingWaits, Refused

_DECODER = msgspec.json.Decoder(list[Change])


def codes(context: Context) -> list[str]:
    """Oldest first."""
    return context.ledger.held.codes(context.now)


def get(context: Context, code: str) -> list[Change]:
    if code not in codes(context):
        raise Refused(NothingWaits(code))
    return _DECODER.decode(context.ledger.held.get(code))


def take(context: Context, code: str) -> list[Change]:
    changes = get(context, code)
    context.ledger.held.drop(code)
    return changes


def put(context: Context, code: str, changes: Sequence[Change], time: float = 0.0) -> None:
    """With no changes, the code ends."""
    if changes:
        context.ledger.held.put(code, time or context.now, msgspec.json.encode(changes))
    else:
        context.ledger.held.drop(code)


def suggestions(context: Context) -> dict[str, Change]:
    """By code, oldest first."""
    waiting = ((code, change) for code in codes(context) for change in get(context, code))
    return {code: change for code, change in waiting if change.proposals}
