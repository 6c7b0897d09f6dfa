"""List the mail that mailsort sorted lately, for `recent`, the digest and the web page.

A verdict or a move is listed only if it really took effect.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from mailsort.commands import outcomes, track_record
from mailsort.commands.command import ShowDigest, ShowMoved, ShowRecent
from mailsort.commands.context import Context
from mailsort.commands.families import fixes
from mailsort.commands.families.history import step_of
from mailsort.commands.outcomes import Deed, Named, Outcome, Section, Topic
from mailsort.commands.screens import Moved, Week
from mailsort.learn.examples import INBOX
from mailsort.sorter import thresholds
from mailsort.state.ledger import Ledger
from mailsort.verdict import Verdict

PERIOD_SECONDS = {"daily": 86400, "weekly": 7 * 86400}

LISTED_ON_THE_PAGE = 50
UNREAD_SECONDS = 86400

_DAYS = 30
_WEEKS, _WEEK = 8, 7 * 86400
_LISTED, _LISTED_ON_TRIAL = 20, 500
_LISTED_IN_A_SECTION = 10
_CLOSE_BELOW, _CLOSE_ABOVE = 0.15, 0.05  # how near the threshold a call is close
_TOPICS: tuple[Topic, ...] = ("filed", "forwarded", "discarded", "close")


def recent(context: Context, command: ShowRecent) -> list[Outcome]:
    found = _deeds(context.ledger, context.now - _DAYS * 86400)
    most = _LISTED_ON_TRIAL if context.account.on_trial else _LISTED
    if context.account.on_trial:
        names = context.ledger.folders.names()
        found = [_as_tried(deed, names) for deed in found]
    folder = context.folder(command.folder) if command.folder else None
    if folder:
        found = [deed for deed in found if deed.folder == folder.name]
    else:
        found = [deed for deed in found if deed.how != "left" or deed.forwarded_to]
    present = {one.id: one.name for one in context.ledger.folders.destinations()}
    unlisted = Counter(deed.verdict.folder_id for deed in found[most:] if not folder)
    said = outcomes.Recent(
        folder=folder.name if folder else "",
        days=_DAYS,
        total=len(found),
        listed=_with_fixes(context, found[:most]),
        more_in=[present[id] for id, _ in unlisted.most_common() if id in present],
        on_trial=context.account.on_trial,
    )
    return [said]


def moved(context: Context, command: ShowMoved) -> list[Outcome]:
    ledger, names = context.ledger, context.ledger.folders.names()
    start = context.now - _WEEKS * _WEEK
    found = _deeds(ledger, start)
    if context.account.on_trial:
        found = [_as_tried(deed, names) for deed in found]
    found = [deed for deed in found if deed.how != "left" or deed.forwarded_to]
    unread, placed = ledger.folders.unread_outside_inbox(), ledger.messages.placed_since(start)
    moves, corrections = Counter[int](), Counter[int]()
    for deed in found:
        week = min(int((deed.message.time - start) // _WEEK), _WEEKS - 1)
        home = placed.get(deed.message.identity)
        moves[week] += 1
        corrections[week] += home is not None and deed.verdict.folder_id not in home
    found.sort(key=lambda deed: deed.message.identity not in unread)
    shown = _with_fixes(context, found[command.skipped :][:LISTED_ON_THE_PAGE])
    listed = [(deed, offered, deed.message.identity in unread) for deed, offered in shown]
    weeks = [Week(start + week * _WEEK, moves[week], corrections[week]) for week in range(_WEEKS)]
    return [Moved(len(found), listed, weeks)]


def digest_now(context: Context, _: ShowDigest) -> list[Outcome]:
    """Of a whole period. The next regular one comes as it would have."""
    how_often = context.ledger.preferences.digest
    return [digest(context, context.now - PERIOD_SECONDS.get(how_often, PERIOD_SECONDS["weekly"]))]


def digest(context: Context, since: float) -> outcomes.DigestReport:
    ledger = context.ledger
    threshold = thresholds(context.config).with_caution(ledger.preferences.caution).file
    groups: dict[tuple[Topic, str], list[Deed]] = defaultdict(list)
    for deed in _deeds(ledger, since):
        if deed.how == "discarded":
            groups["discarded", ""].append(deed)
        elif deed.how != "left":
            groups["filed", deed.folder].append(deed)
        if deed.forwarded_to:
            groups["forwarded", deed.forwarded_to].append(deed)
        if _is_close(deed.verdict, threshold):
            groups["close", ""].append(deed)
    sections = []
    for topic, name in sorted(groups, key=lambda key: (_TOPICS.index(key[0]), key[1])):
        deeds = groups[topic, name]
        listed = _with_fixes(context, deeds[:_LISTED_IN_A_SECTION])
        sections.append(Section(topic, name, len(deeds), listed))
    steps = [step_of(ledger, entry) for entry in ledger.history.latest(since=since)]
    lessons = [step for step in steps if step.filed is None]
    # Of the whole trial, since the user may file today what came last week.
    has_news = context.account.on_trial and track_record.of_trial(ledger, since)
    trial = track_record.of_trial(ledger) if has_news else None
    return outcomes.DigestReport(since, sections, lessons, trial)


def left_unread(context: Context) -> outcomes.LeftUnread:
    """A sweep is left out, since the user saw its list."""
    ledger = context.ledger
    plain = {folder.id for folder in ledger.folders.present() if folder.kind == "plain"}

    def is_overlooked(deed: Deed) -> bool:
        identity, folder = deed.message.identity, deed.verdict.folder_id
        copies = ledger.folders.holding(identity)
        if folder not in plain or any(copy.is_read or copy.folder == INBOX for copy in copies):
            return False
        if all(copy.folder != folder for copy in copies) or ledger.messages.known(identity).placed:
            return False
        message = ledger.messages.content(identity)
        return not (message.bulk or message.list_id)

    filed = (deed for deed in _deeds(ledger, context.now - _DAYS * 86400) if deed.how == "filed")
    old = (deed for deed in filed if deed.message.time <= context.now - UNREAD_SECONDS)
    found = list(filter(is_overlooked, old))
    return outcomes.LeftUnread(len(found), _with_fixes(context, found[:_LISTED_IN_A_SECTION]))


def _deeds(ledger: Ledger, since: float) -> list[Deed]:
    """Newest first, and the last one for each message. A move that was undone is none."""
    names, acts = ledger.folders.names(), ledger.journal.done_since(since)
    forwarded = {act.identity: act.address for act in acts if act.kind == "forward"}
    deeds: dict[str, Deed] = {}
    for found in ledger.verdicts.since(since):
        record, verdict = found.record, found.record.verdict
        if found.outcome == "obeyed":
            message = Named(record.time, record.identity, record.subject, record.sender)
            folder = names.get(verdict.folder_id, verdict.folder)
            address = forwarded.get(record.identity, "")
            deeds[record.identity] = Deed(message, _how(verdict), folder, verdict, address)
    for act in acts:
        if act.kind == "return" and act.identity in deeds:
            if deeds[act.identity].how in ("swept", "tidied"):
                del deeds[act.identity]
        elif act.kind != "file" and act.verdict and ledger.messages.has_text(act.identity):
            known = ledger.messages.known(act.identity)
            message = Named(act.settled, act.identity, known.subject, known.sender)
            how: outcomes.How = "tidied" if act.kind == "tidy" else "swept"
            address = forwarded.get(act.identity, "")
            deeds[act.identity] = Deed(message, how, names[act.target], act.verdict, address)
    return sorted(deeds.values(), key=lambda deed: deed.message, reverse=True)


def _as_tried(deed: Deed, names: Mapping[int, str]) -> Deed:
    would = deed.verdict.would_id
    if would == INBOX or would not in names:
        return deed
    return deed._replace(how="tried", folder=names[would])


def _how(verdict: Verdict) -> outcomes.How:
    if verdict.action == "discard":
        return "discarded"
    return "left" if verdict.folder_id == INBOX else "filed"


def _with_fixes(context: Context, deeds: Sequence[Deed]) -> list[tuple[Deed, outcomes.Fixes]]:
    return [(deed, fixes.of(context, deed.message, deed.verdict)) for deed in deeds]


def _is_close(verdict: Verdict, threshold: float) -> bool:
    is_near = -_CLOSE_BELOW <= verdict.confidence - threshold <= _CLOSE_ABOVE
    return is_near and verdict.best != "INBOX" and verdict.basis in ("model", "keyword", "unsure")
