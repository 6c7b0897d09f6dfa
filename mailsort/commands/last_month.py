"""Count how the filter would have sorted a user's last month of mail. Nothing here writes."""

from collections import Counter

from mailsort.commands.context import Context
from mailsort.commands.outcomes import LastMonth
from mailsort.learn.examples import INBOX

_MONTH = 30 * 86400
_MOST = 500  # verdicts


def replayed(context: Context) -> LastMonth:
    """The month ends with the newest message. None is judged by what was learned from it."""
    preview, ledger = context.preview(), context.ledger
    plain = {folder.id for folder in ledger.folders.present() if folder.kind == "plain"}
    held = set().union(*map(ledger.folders.mail_in, (INBOX, *plain)))
    known = [m for m in ledger.messages.with_text() if m.identity in held and len(m.home) == 1]
    month = [message for message in known if message.arrived > known[0].arrived - _MONTH]
    right, counts = Counter[str](), Counter[str]()
    for message in month[:_MOST]:
        [lies_in], verdict = message.home, preview.verdict(message.identity)
        if lies_in == INBOX:
            counts["kept" if verdict.folder_id == INBOX else "backlog"] += 1
        elif verdict.folder_id == lies_in:
            right[verdict.folder] += 1
        else:
            counts["waiting" if verdict.folder_id == INBOX else "wrong"] += 1
    return LastMonth(
        right.most_common(),
        wrong=counts["wrong"],
        waiting=counts["waiting"],
        kept=counts["kept"],
        backlog=counts["backlog"],
        is_whole=len(month) <= _MOST,
    )
