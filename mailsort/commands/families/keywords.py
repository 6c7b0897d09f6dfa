"""`add`, `weight`, `more`, `less`, `remove`, `always` and `never`."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from mailsort import limits
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import KeywordsChanged, MatchesNames, Outcome, RuleChanged, Standing
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Filter
from mailsort.learn.guards import can_try_words
from mailsort.learn.preferences import Preferences, Rule, Vote

_HEAVIEST = 2.0  # on the scale of Stumpf et al.
_STEP = _HEAVIEST / 5
_LEARNED_STEP = 0.5

_Voting = Callable[[Vote, float | None], Vote]


def add(context: Context, command: Command) -> Change:
    def voting(old: Vote, given: float | None) -> Vote:
        weight = (old.weight or 1.0) if given is None else given
        return replace(old, weight=weight, learned=1.0 if weight else old.learned)

    return _voted(context.ledger.preferences, command, voting)


def more(context: Context, command: Command) -> Change:
    """It retraces the steps of `less`."""

    def voting(old: Vote, _: float | None) -> Vote:
        if old.learned < 1:
            return replace(old, learned=old.learned + _LEARNED_STEP)
        return replace(old, weight=min(round(old.weight + _STEP, 2), _HEAVIEST))

    return _voted(context.ledger.preferences, command, voting)


def less(context: Context, command: Command) -> Change:
    """It takes back what was added, and then what was learned."""

    def voting(old: Vote, _: float | None) -> Vote:
        if old.weight:
            return replace(old, weight=max(round(old.weight - _STEP, 2), 0.0))
        return replace(old, learned=max(old.learned - _LEARNED_STEP, 0.0))

    return _voted(context.ledger.preferences, command, voting)


def remove(context: Context, command: Command) -> Change:
    folder, preferences = command.named_folder, context.ledger.preferences
    kept: list[Rule] = []
    said: list[Outcome] = []
    for rule in preferences.rules:
        if rule.folder == folder.id and set(command.keywords) & set(rule.keywords):
            said.append(RuleChanged("removed", rule, folder.name))
            continue
        kept.append(rule)
        if rule.folder == folder.id and any(k.text in rule.condition for k in command.keywords):
            said.append(RuleChanged("stays", rule, folder.name))

    def voting(old: Vote, _: float | None) -> Vote:
        return replace(old, weight=0.0, learned=0.0)

    voted = _with_votes(replace(preferences, rules=tuple(kept)), command, voting)
    return Change(said, voted, explain=partial(_standings, command, False))


def always(context: Context, command: Command) -> Change:
    return _ruled(context, command, Rule(command.named_folder.id, True, command.keywords))


def never(context: Context, command: Command) -> Change:
    if command.named_folder.id == INBOX:
        raise Refused("Mail must be able to stay in INBOX. Say with `always` where it should go.")
    return _ruled(context, command, Rule(command.named_folder.id, False, command.keywords))


def _voted(preferences: Preferences, command: Command, voting: _Voting) -> Change:
    voted = _with_votes(preferences, command, voting)
    return Change(preferences=voted, explain=partial(_standings, command, True))


def _with_votes(preferences: Preferences, command: Command, voting: _Voting) -> Preferences:
    for keyword, weight in zip(command.keywords, command.weights, strict=True):
        vote = voting(preferences.vote(command.named_folder.id, keyword), weight)
        is_edit = bool(vote.weight and preferences.profile)
        preferences = preferences.with_vote(replace(vote, in_profile=is_edit))
    return within_the_cap(preferences)


def _standings(command: Command, can_step: bool, filter_: Filter) -> list[Outcome]:
    """How much each keyword now counts, and whether the mailbox overrules it."""
    folder, profile, standings = command.named_folder, filter_.profile, []
    clauses = [c for c in profile.clauses if c.folder == folder.id] if profile else []
    for keyword in command.keywords:
        vote = filter_.setup.preferences.vote(folder.id, keyword)
        weighed = next((known for known in filter_.setup.keywords if known.vote == vote), None)
        standings.append(Standing(vote, weighed, any(keyword in dict(c.terms) for c in clauses)))
    kind = profile.kind if profile else None
    return [KeywordsChanged(folder.name, standings, kind, can_step, can_try_words(filter_))]


def _ruled(context: Context, command: Command, rule: Rule) -> Change:
    preferences, names = context.ledger.preferences, context.ledger.folders.names()
    kept: list[Rule] = []
    said: list[Outcome] = []
    for other in preferences.rules:
        is_rival = other.folder == rule.folder or (rule.always and other.always)
        if not (is_rival and set(other.keywords) == set(rule.keywords)):
            kept.append(other)
        elif other != rule:
            said.append(RuleChanged("replaced", other, names[other.folder]))
    said.append(RuleChanged("made", rule, names[rule.folder]))
    if loose := [k for k in rule.keywords if k.field == "from" and not k.is_address]:
        said.append(MatchesNames(loose))
    for other in kept:
        if rule.always and not other.always and other.folder == rule.folder:
            said.append(RuleChanged("wins", other, names[other.folder]))
    return Change(said, within_the_cap(replace(preferences, rules=(*kept, rule))))


def within_the_cap(preferences: Preferences) -> Preferences:
    if len(preferences.votes) + len(preferences.rules) > limits.KEYWORDS_PER_USER:
        raise Refused(f"You may have {limits.KEYWORDS_PER_USER:,} keywords and rules.", "keywords")
    return preferences
