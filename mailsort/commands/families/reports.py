"""Gather the data for the reports `keywords`, `folders`, `status`, `profile` and `page`."""

from collections import Counter

from mailsort.commands import outcomes, panel, track_record
from mailsort.commands.command import (
    ShowFolders,
    ShowKeywords,
    ShowPageLink,
    ShowProfile,
    ShowProfileTerms,
    ShowStatus,
)
from mailsort.commands.context import Context
from mailsort.commands.families.settings import paused_folders, require_enough_for_a_profile
from mailsort.commands.outcomes import Outcome
from mailsort.commands.refusals import Because, Refused
from mailsort.commands.screens import ProfileTerms
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.learn.keywords import still_counted
from mailsort.learn.preferences import ProfileKind
from mailsort.mail.keyword import Keyword
from mailsort.state import accounts, passes, running
from mailsort.sync import backlog
from mailsort.training import Training
from mailsort.verdict import Reason, importance

_WEEK = 7 * 86400
_LEARNED_OF_ONE, _LEARNED_OF_EACH = 25, 8  # terms that are listed


def keywords(context: Context, command: ShowKeywords) -> list[Outcome]:
    training = context.preview().training
    setup, profile = training.filter.setup, training.filter.profile
    said: list[Outcome] = [outcomes.ProfileDecides(profile.kind)] if profile else []
    trust = {known.vote: known.trust for known in setup.keywords}
    for folder in [context.folder(command.folder)] if command.folder else setup.folders:
        rules = [rule for rule in setup.preferences.rules if rule.folder == folder.id]
        votes = [(v, trust.get(v, 1.0)) for v in setup.preferences.votes if v.folder == folder.id]
        most = _LEARNED_OF_ONE if command.folder else _LEARNED_OF_EACH
        said.append(
            outcomes.FolderKeywords(folder.name, rules, votes, _learned(training, folder, most))
        )
    return said


def _learned(training: Training, folder: Folder, most: int) -> list[tuple[Keyword, int]]:
    from mailsort.learn import vocabulary  # it brings in scipy, which few commands need

    filter_, texts = training.filter, training.taught.texts
    position = filter_.position[folder.id]
    terms = vocabulary.learned(
        filter_.model, position, most, lambda row: texts[training.examples[row].identity].message
    )
    counted = still_counted(filter_.lowered.get(position, []), list(terms))
    worth = {term: terms[term] * share for term, share in zip(terms, counted, strict=True) if share}
    # By the root, since a sender is often worth ten times any word.
    reasons = tuple(Reason(str(term), weight**0.5) for term, weight in worth.items())
    return [(term, importance(one, reasons)) for term, one in zip(worth, reasons, strict=True)]


def folders(context: Context, _: ShowFolders) -> list[Outcome]:
    ledger = context.ledger
    sizes = Counter(ledger.messages.example_counts())
    preferences, rows, others = ledger.preferences, [], []
    for known in ledger.folders.known():
        folder = known.folder
        if known.present and folder.kind in DESTINATIONS:
            action = preferences.action(folder.id)
            rows.append(
                outcomes.FolderRow(
                    folder.id, folder.name, sizes[folder.id], action, bool(known.doubt)
                )
            )
        elif known.present:
            others.append(folder.name)
    return [outcomes.FolderList(rows, others)]


def status(context: Context, _: ShowStatus) -> list[Outcome]:
    ledger, preview, user = context.ledger, context.preview(), context.account.user
    recorded = ledger.verdicts.since(context.now - _WEEK)
    obeyed = [found.record.verdict for found in recorded if found.outcome == "obeyed"]
    said = outcomes.Status(
        on_trial=context.account.on_trial,
        trial=track_record.of_trial(ledger) if context.account.on_trial else None,
        may_start=context.config.lets_users_start,
        preferences=preview.filter.setup.preferences,
        profile=preview.filter.profile.kind if preview.filter.profile else None,
        paused_folders=paused_folders(context, ledger.preferences),
        examples=len(preview.training.examples),
        secret_address=accounts.secret_address(context.config, user, ledger.secret),
        record=track_record.since(ledger, context.now - _WEEK),
        filed=sum(v.folder != "INBOX" and v.action != "discard" for v in obeyed),
        discarded=sum(verdict.action == "discard" for verdict in obeyed),
        forwards=ledger.journal.forwards_since(context.now - _WEEK),
        has_rival=ledger.arrivals.has_rival(context.now),
        why_stopped=running.why_stopped(context.config, user),
        left_to_read=backlog.left(ledger),
        learns_junk=preview.filter.setup.learns_junk,
    )
    sample = panel.Sample.of(preview)
    return [*context.model_faults(), said, panel.compare(sample, sample)]


def page_link(context: Context, _: ShowPageLink) -> list[Outcome]:
    if not (web := context.config.web):
        raise Refused(Because.NO_PAGE)
    token = passes.issue(context.account.user, context.ledger.secret, "link", context.now)
    return [outcomes.PageLink(f"{web.address}/sign-in/{token}", passes.SECONDS["link"] // 60)]


def profile(context: Context, command: ShowProfile) -> list[Outcome]:
    return [_profile_report(context, command.kind)]


def profile_terms(context: Context, command: ShowProfileTerms) -> list[Outcome]:
    report = _profile_report(context, command.kind)
    terms = {term for clause in report.profile.clauses for term, _ in clause.terms}
    return [ProfileTerms(report, context.preview().training.holders(terms))]


def _profile_report(context: Context, kind: ProfileKind | None) -> outcomes.ProfileReport:
    require_enough_for_a_profile(context)
    preview = context.preview()
    in_use = preview.filter.profile.kind if preview.filter.profile else None
    learned = preview.training.learn_profile(kind or in_use or "prototype")
    tests = preview.held_back
    return outcomes.ProfileReport(
        learned,
        names=context.ledger.folders.names(),
        preferences=preview.filter.setup.preferences,
        in_use=in_use,
        tested=len(tests),
        right=sum(learned.folder(context.texts[e.identity]) == e.folder for e in tests),
        model_right=sum(preview.model_guess(e.identity) == e.folder for e in tests),
    )
