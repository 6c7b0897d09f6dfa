"""Write what a scan found into the ledger. The caller holds one transaction around all of it."""

from dataclasses import replace

import msgspec

from mailsort.learn.examples import INBOX
from mailsort.learn.filter import BINS, DESTINATIONS
from mailsort.mail import arrival
from mailsort.mailbox.protocol import Lineage
from mailsort.state.ledger.folders import Holder
from mailsort.state.ledger.journal import Act
from mailsort.state.ledger.messages import KnownMessage, Trace
from mailsort.sync import causes, deliveries, drags, moves, new_mail
from mailsort.sync.account import Account
from mailsort.sync.causes import Past
from mailsort.sync.copies import Change, Copies, NewCopy
from mailsort.sync.drags import Arrival, Case, Cause, Sighting
from mailsort.sync.folders import Match
from mailsort.sync.teaching import Teaching
from mailsort.verdict import Verdict

_RACE_SECONDS = 60
_OLD_SECONDS = 3600


class Applying:
    def __init__(self, account: Account, matches: list[Match], is_first_start: bool) -> None:
        self._account, self._ledger, self._now = account, account.ledger, account.now
        self._matches, self._is_first_start = matches, is_first_start
        self._copies = Copies(self._ledger, matches, self._now)
        self._changes = self._copies.changes
        self._restored: frozenset[int] = frozenset()
        self._lost_unseen = {
            m.new.folder.id
            for m in matches
            if m.scanned.has_lost_unseen and m.new.folder.kind in (*DESTINATIONS, "archive")
        }
        self._new_mail: list[new_mail.Candidate] = []
        self._owed = {act.identity: act for act in self._ledger.journal.owed_moves()}
        self._folders = {old.folder.id: old.folder for old in self._ledger.folders.known()}
        self._old_names = {id: folder.name for id, folder in self._folders.items()}
        self._folders |= {match.new.folder.id: match.new.folder for match in matches}
        self._kinds = {id: folder.kind for id, folder in self._folders.items()}
        self._ids = {match.new.folder.name: match.new.folder.id for match in matches}
        self.teaching = Teaching(self._ledger, self._folders, account.user.address, self._now)

    def apply(self) -> bool:
        """Returns whether mail has appeared that mailsort did not see delivered."""
        self._copies.store()
        self._restored = frozenset(filter(self._copies.is_restored, self._folders))
        messages = {i: self._ledger.messages.known(i) for i in sorted(self._changes)}
        self._date(messages)
        has_appeared = False
        for identity, message in messages.items():
            seen = self._see(message, self._changes[identity])
            has_appeared |= bool(seen.arrivals) and not seen.is_just_sorted
        if self._account.config.sorts_after_arrival:
            new_mail.note(self._account, self._new_mail, self._matches[0].scanned.copies or ())
        self.teaching.finish()
        return has_appeared

    def _date(self, messages: dict[str, KnownMessage]) -> None:
        """Give each message that is new its time of arrival."""
        new = [i for i, message in messages.items() if not message.changed and self._changes[i].new]
        times = [self._changes[identity].new[0].examined.times for identity in new]
        for identity, arrived in zip(new, arrival.arrivals(times, self._now), strict=True):
            messages[identity] = messages[identity]._replace(arrived=arrived)

    def _see(self, message: KnownMessage, change: Change) -> Sighting:
        holders = self._ledger.folders.holding(message.identity)
        act = self._owed.get(message.identity)
        if act and (double := self._double(act, change)):
            change.new.remove(double)
            holders = [one for one in holders if (one.folder, one.ref) != (act.target, double.ref)]
            [theirs] = [copy.folder for copy in change.new if self._kinds[copy.folder] != "all"]
            moves.take_back(self._ledger, act, double.ref, theirs, self._now)
            del self._owed[message.identity]
            act = None
        seen = self._sighting(message, change, holders)
        if act and act.verdict and self._was_taken_back(act, change, seen):
            moves.settle_done(self._ledger, act, self._now)
            back = Arrival(act.source, "moved")
            seen = replace(seen, home=frozenset({act.verdict.folder_id}), arrivals=(back,))
            act = None
        if source := self._unseen_source(message, change, seen):
            moved = tuple(one._replace(cause="moved") for one in seen.arrivals)
            seen = replace(seen, home=frozenset({source}), arrivals=moved)
        event = drags.name_case(seen, self._kinds)
        is_drag = event.case in (Case.DRAG, Case.RESCUE)
        self.teaching.take(message, event, seen.is_first_start)
        is_placed = message.placed or is_drag or self._was_dragged_back_earlier(change)
        if act:
            if act.source in self._copies.renumbered:
                act = moves.follow_copy(self._ledger, act, holders)
            is_done = moves.settle_if_seen(self._ledger, act, holders, is_drag, self._now)
            if is_done and act.verdict and act.verdict.action == "discard":  # for a rescue's sake
                event = event._replace(home=frozenset({act.verdict.folder_id}))
        if self._account.config.sorts_after_arrival:
            self._note_arrival(message.identity, change, seen, is_placed)
        deleted = None
        if all(self._kinds[holder.folder] in BINS for holder in holders):
            deleted = self._now if message.deleted is None else message.deleted
        self._ledger.messages.update(
            message._replace(
                home=event.home,
                placed=is_placed,
                changed=self._now,
                deleted=deleted,
            )
        )
        return seen

    def _unseen_source(self, message: KnownMessage, change: Change, seen: Sighting) -> int:
        """Where old mail that was never read has been moved from: the folder that lost such."""
        if message.changed or seen.is_first_start or not change.new:
            return 0
        times, targets = change.new[0].examined.times, {copy.folder for copy in change.new}
        is_old = (times.received or times.written or times.stored) < self._now - _OLD_SECONDS
        if not is_old or targets & self._restored or any(one.is_guess for one in seen.arrivals):
            return 0
        sources = self._lost_unseen - targets - self._restored
        return min((f if self._kinds[f] in DESTINATIONS else INBOX for f in sources), default=0)

    def _double(self, act: Act, change: Change) -> NewCopy | None:
        """mailsort's copy, if a client moved the message at the same moment.

        Dovecot's MOVE copies and then expunges, with no lock between, so both moves succeed. If
        the other mover may be a daemon, both copies stay: each daemon would remove its own.
        """
        known = self._ledger.messages.trace(act.identity).deliveries
        copies = [copy for copy in change.new if self._kinds[copy.folder] != "all"]
        ours = [copy for copy in copies if copy.folder == act.target]
        are_moves = all(c.examined.delivery in known and not c.match.was_rebuilt for c in copies)
        is_at_once = abs(self._now - act.time) <= _RACE_SECONDS
        if ours and len(copies) == 2 and are_moves and is_at_once and change.lost == {act.source}:
            movers = copies[0].examined.movers | copies[1].examined.movers
            return ours[-1] if movers == moves.own_marks(self._account) else None
        return None

    def _was_dragged_back_earlier(self, change: Change) -> bool:
        """Before this ledger began."""
        in_inbox = (copy for copy in change.delivered if self._kinds[copy.folder] == "inbox")
        return any(c.examined.is_marked and (self._is_first_start or c.is_old) for c in in_inbox)

    def _was_taken_back(self, act: Act, change: Change, seen: Sighting) -> bool:
        """New mail was filed, and the user had it back in INBOX before any sync saw that."""
        is_another_copy = act.source in change.lost and act.source not in self._copies.renumbered
        has_come = [copy.folder for copy in change.new] == [act.source]
        return (
            act.kind == "file" and is_another_copy and has_come and act.target not in seen.holders
        )

    def _note_arrival(self, identity: str, change: Change, seen: Sighting, placed: bool) -> None:
        """Only what was delivered to INBOX, and lies nowhere else, waits for a verdict."""
        held_as = {self._kinds[folder] for folder in seen.holders} - {"all", "sent"}
        if placed or held_as != {"inbox"}:
            self._ledger.arrivals.drop(identity)
            return
        for copy in change.new:
            if copy in change.delivered and self._kinds[copy.folder] == "inbox":
                self._new_mail.append(
                    new_mail.Candidate(copy.ref, identity, copy.examined.times, copy.is_old)
                )

    def _sighting(self, message: KnownMessage, change: Change, holders: list[Holder]) -> Sighting:
        trace = self._ledger.messages.trace(message.identity)
        # All Mail has a copy of every delivery, which must not hide the one in a folder.
        placed = [copy for copy in change.new if self._kinds[copy.folder] != "all"]
        delivered = [copy for copy in placed if copy.examined.delivery not in trace.deliveries]
        change.delivered = delivered
        verdict, is_overruled = self._settle_verdicts(message.identity, delivered)
        held_in = frozenset(holder.folder for holder in holders)
        home, examined = message.home, change.examined
        if verdict:
            home = frozenset({self._folder_of(verdict, held_in)} & self._folders.keys()) | (
                home & held_in
            )
            examined = examined + [(verdict.folder, one.examined) for one in delivered]
        past = Past(
            trace,
            lost=frozenset(change.lost),
            was_wiped=change.lost <= self._copies.wiped,
            was_rewritten=change.lost <= held_in,
            was_absent=change.was_absent,
            quiet_seconds=self._now - message.changed,
            visited_names=frozenset(
                self._folders[id].name for id in trace.visited if id in self._folders
            ).union(trace.names),
            restored=self._restored,
        )
        arrivals = []
        for copy in change.new:
            cause = self._cause(message, past, copy, verdict, len(holders))
            arrivals.append(Arrival(copy.folder, cause, self._is_guess(copy)))
        lineage = self._account.mailbox.lineage(
            _lineage(trace), [(name, copy.provenance) for name, copy in examined]
        )
        # Nor must the copy in Sent, of mail that the user writes to themselves.
        received = {c.examined.delivery for c in placed if self._kinds[c.folder] != "sent"}
        updated = msgspec.structs.replace(
            causes.next_trace(past, arrivals, held_in, home),
            deliveries=tuple(sorted({*trace.deliveries, *received})),
            names=tuple(sorted({*trace.names, *(name for name, _ in change.examined)})),
            guids=lineage.guids,
            instances=lineage.instances,
            movers=self._movers(trace, placed),
        )
        if updated != trace:
            self._ledger.messages.set_trace(message.identity, updated)
        return Sighting(
            home=home,
            holders=held_in,
            arrivals=tuple(arrivals),
            copied_to=past.copied_to,
            is_read=any(holder.is_read for holder in holders),
            is_just_sorted=bool(verdict),
            was_discarded=self._was_discarded(message, verdict),
            was_filed_by_a_rule=is_overruled,
            is_first_start=self._is_first_start or change.is_old,
        )

    def _is_guess(self, copy: NewCopy) -> bool:
        examined, name = copy.examined, self._folders[copy.folder].name.strip()
        if self._kinds[copy.folder] == "all":
            return examined.is_marked or examined.sorted_to not in ("", "INBOX")
        return examined.is_marked or examined.is_steered or examined.sorted_to == name

    def _movers(self, trace: Trace, new: list[NewCopy]) -> tuple[str, ...]:
        """Mail that is first seen in INBOX with the keyword may be just about to be moved."""
        if not (trace.deliveries or self._is_first_start):
            new = [copy for copy in new if copy.is_old or self._kinds[copy.folder] != "inbox"]
        return tuple(sorted(new[-1].examined.movers)) if new else trace.movers

    def _folder_of(self, verdict: Verdict, holders: frozenset[int]) -> int:
        """Since the verdict, its folder may have been renamed, or the ledger made anew."""
        by_name = self._ids.get(verdict.folder, verdict.folder_id)
        once_named = [id for id, name in self._old_names.items() if name == verdict.folder]
        for folder in (by_name, *once_named):
            if folder in holders:
                return folder
        return verdict.folder_id if verdict.folder_id in once_named else by_name

    def _settle_verdicts(
        self, identity: str, delivered: list[NewCopy]
    ) -> tuple[Verdict | None, bool]:
        """The verdict that a new delivery obeyed, and whether it overruled one instead."""
        if not delivered:
            return None, False
        sorted_to = {copy.examined.sorted_to for copy in delivered}
        obeyed = deliveries.obeyed(self._ledger, identity, sorted_to)
        waiting = [found for found in self._ledger.verdicts.about(identity) if not found.seen]
        for found in waiting:
            is_obeyed = obeyed and found.record.verdict.folder == obeyed.record.verdict.folder
            self._ledger.verdicts.settle(found, "obeyed" if is_obeyed else "overruled", seen=True)
        return (obeyed.record.verdict, False) if obeyed else (None, bool(waiting))

    def _cause(
        self,
        message: KnownMessage,
        past: Past,
        copy: NewCopy,
        verdict: Verdict | None,
        copies: int,
    ) -> Cause:
        examined, act = copy.examined, self._owed.get(message.identity)
        if act and act.target == copy.folder:
            return "journalled"
        if copy.match.was_rebuilt or (copy.is_old and examined.delivery in past.trace.deliveries):
            return "restored"
        if examined.delivery in past.trace.deliveries:
            folder, lineage = copy.match.new.folder, _lineage(past.trace)
            evidence = self._account.mailbox.evidence(
                examined.provenance, folder.name, lineage, copies
            )
            cause = causes.of_known_delivery(past, folder, evidence)
            is_anothers = not examined.movers.issubset(past.trace.movers)
            return "journalled" if is_anothers and cause != "restored" else cause
        if not verdict or examined.sorted_to != verdict.folder.strip():
            return "delivered"
        # Its header tells where delivery put it. If it is not there, the user has moved it.
        if verdict.action == "discard":
            return "delivered" if self._kinds[copy.folder] in BINS else "moved"
        is_in_place = copy.folder == self._folder_of(verdict, frozenset({copy.folder}))
        return "delivered" if is_in_place else "moved"

    def _was_discarded(self, message: KnownMessage, verdict: Verdict | None) -> bool:
        if verdict:
            return verdict.action == "discard"
        if message.deleted is None or message.placed or not message.changed:
            return False
        records = self._ledger.verdicts.about(message.identity)
        return any(r.outcome == "obeyed" and r.record.verdict.action == "discard" for r in records)


def _lineage(trace: Trace) -> Lineage:
    return Lineage(trace.guids, trace.instances)
