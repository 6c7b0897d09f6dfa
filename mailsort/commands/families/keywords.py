"""Plan the commands that edit a folder's keywords and rules.

They are `add`, `weight`, `more`, `less`, `remove`, `always` and `never`.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from mailsort import limits
from mailsort.commands.change import Change
from mailsort.commands.command import (
    AddKeywords,
    LowerKeywords,
    MakeRule,
    RaiseKeywords,
    RemoveKeywords,
    SetWeights,
)
from mailsort.commands.context import Context
from mailsort.commands.outcomes import (
    Effect,
    KeywordsChanged,
    KeywordState,
    MatchesNames,
    RuleChanged,
)
from mailsort.commands.refusals import Because, Refused
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Filter
from mailsort.learn.guards import can_try_words
from mailsort.learn.preferences import Preferences, Rule, Vote
from mailsort.mail.keyword import Keyword

_HEAVIEST = 2.0  # on the scale of Stumpf et al.
_STEP = _HEAVIEST / 5
_LEARNED_STEP = 0.5

Voting = AddKeywords | SetWeights | RaiseKeywords | LowerKeywords | RemoveKeywords


def add(context: Context, command: AddKeywords | SetWeights) -> Change:
    votes = []
    for old, (_, given) in zip(_votes(context, command), command.keywords, strict=True):
        weight = (old.weight or 1.0) if given is None else given
        votes.append(replace(old, weight=weight, learned=1.0 if weight else old.learned))
    return Change(command, preferences=_with_votes(context.ledger.preferences, votes))


def more(context: Context, command: RaiseKeywords) -> Change:
    """It retraces the steps of `less`."""

    def raised(old: Vote) -> Vote:
        if old.learned < 1:
            return replace(old, learned=old.learned + _LEARNED_STEP)
        return replace(old, weight=min(round(old.weight + _STEP, 2), _HEAVIEST))

    votes = map(raised, _votes(context, command))
    return Change(command, preferences=_with_votes(context.ledger.preferences, votes))


def less(context: Context, command: LowerKeywords) -> Change:
    """It takes back what was added, and then what was learned."""

    def lowered(old: Vote) -> Vote:
        if old.weight:
            return replace(old, weight=max(round(old.weight - _STEP, 2), 0.0))
        return replace(old, learned=max(old.learned - _LEARNED_STEP, 0.0))

    votes = map(lowered, _votes(context, command))
    return Change(command, preferences=_with_votes(context.ledger.preferences, votes))


def remove(context: Context, command: RemoveKeywords) -> Change:
    folder, preferences = context.folder(command.folder), context.ledger.preferences
    kept: list[Rule] = []
    said: list[Effect] = []
    named = set(command.keywords)
    for rule in preferences.rules:
        its = set(rule.keywords)
        if rule.folder == folder.id and (named == its if command.is_rule else named & its):
            said.append(RuleChanged("removed", rule, folder.name))
            continue
        kept.append(rule)
        if rule.folder == folder.id and any(k.text in rule.condition for k in command.keywords):
            said.append(RuleChanged("stays", rule, folder.name))
    silenced = [] if command.is_rule else _votes(context, command)
    votes = [replace(old, weight=0.0, learned=0.0) for old in silenced]
    return Change(command, said, _with_votes(replace(preferences, rules=tuple(kept)), votes))


def rule(context: Context, command: MakeRule) -> Change:
    new, folder = command.rule, context.folder(command.rule.folder)
    if folder.id == INBOX and not new.always:
        raise Refused(Because.INBOX_IS_NOT_FORBIDDEN)
    preferences, names = context.ledger.preferences, context.ledger.folders.names()
    kept: list[Rule] = []
    said: list[Effect] = []
    for other in preferences.rules:
        is_rival = other.folder == new.folder or (new.always and other.always)
        if not (is_rival and set(other.keywords) == set(new.keywords)):
            kept.append(other)
        elif other != new:
            said.append(RuleChanged("replaced", other, names[other.folder]))
    said.append(RuleChanged("made", new, folder.name))
    if loose := [k for k in new.keywords if k.field == "from" and not k.is_address]:
        said.append(MatchesNames(loose))
    for other in kept:
        if new.always and not other.always and other.folder == new.folder:
            said.append(RuleChanged("wins", other, folder.name))
    return Change(command, said, within_the_cap(replace(preferences, rules=(*kept, new))))


def standings(context: Context, command: Voting, before: Filter, after: Filter) -> KeywordsChanged:
    """How much each keyword now counts, and whether the mailbox overrules it."""
    folder, states = context.folder(command.folder), []
    for keyword in _keywords(command):
        vote = after.setup.preferences.vote(folder.id, keyword)
        weighed = next((known for known in after.setup.keywords if known.vote == vote), None)
        was_in, is_in = (_is_in_profile(one, folder.id, keyword) for one in (before, after))
        states.append(KeywordState(vote, weighed, was_in, is_in))
    kind = after.profile.kind if after.profile else None
    can_step = not isinstance(command, RemoveKeywords)
    return KeywordsChanged(folder.name, states, kind, can_step, can_try_words(after))


def within_the_cap(preferences: Preferences) -> Preferences:
    if len(preferences.votes) + len(preferences.rules) > limits.KEYWORDS_PER_USER:
        raise Refused(Because.TOO_MANY_KEYWORDS)
    return preferences


def _keywords(command: Voting) -> list[Keyword]:
    if isinstance(command, AddKeywords | SetWeights):
        return [keyword for keyword, _ in command.keywords]
    return list(command.keywords)


def _votes(context: Context, command: Voting) -> list[Vote]:
    """As they are before the command."""
    folder, preferences = context.folder(command.folder), context.ledger.preferences
    return [preferences.vote(folder.id, keyword) for keyword in _keywords(command)]


def _with_votes(preferences: Preferences, votes: Iterable[Vote]) -> Preferences:
    for vote in votes:
        is_edit = bool(vote.weight and preferences.profile)
        preferences = preferences.with_vote(replace(vote, in_profile=is_edit))
    return within_the_cap(preferences)


def _is_in_profile(filter_: Filter, folder: int, keyword: Keyword) -> bool:
    clauses = filter_.profile.clauses if filter_.profile else ()
    return any(clause.folder == folder and keyword in dict(clause.terms) for clause in clauses)
