"""Decide what happens to a message: choose a folder, then check for a reason to keep it in INBOX.

Every verdict comes from here. docs/learning.md lists the same rules, in the same order.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from mailsort.errors import NoLanguageModel
from mailsort.learn import choosing, guards, urgency
from mailsort.learn.case import Case, Choice, Reader
from mailsort.learn.filter import Filter
from mailsort.learn.keywords import Weighed
from mailsort.learn.model import INBOX_POSITION
from mailsort.learn.preferences import Caution
from mailsort.learn.reasons import Reasons
from mailsort.learn.scores import Scores
from mailsort.mail.keyword import Searchable
from mailsort.verdict import Reason, Verdict

# The first of these that names a folder chooses it.
CHOOSERS: tuple[Callable[[Case], Choice | None], ...] = (
    choosing.by_rule,
    choosing.by_profile,
    choosing.by_keyword,
    choosing.by_drags,
    choosing.by_model,
    choosing.by_kind,
)
# The first of these that objects keeps the message in INBOX, and gives the basis.
Guard = Callable[[Case, Choice], Choice | None]
VETOES: tuple[Guard, ...] = (guards.never, guards.corrected)  # said even of a mere guess
SPAM_GUARDS: tuple[Guard, ...] = (guards.junk, guards.spam, guards.forged)
GUARDS: tuple[Guard, ...] = (  # an always rule outranks these
    guards.answer,
    guards.untried,
    guards.correspondent,
    urgency.urgent,
    guards.new,
)

REASONS = 10  # the most that are recorded with a verdict
_CAUTION_ODDS = {"low": 0.4, "high": 4.0}  # round figures: 84% becomes 68% and 95%
_MOST_GUESSES, _LEAST_GUESS = 3, 0.02  # round figures
_TIMES_AN_EVEN_SHARE = 1.5  # the chance that a guess needs, for mail unlike the folder's
_LEAST_REASON = 0.001  # any smaller weight is lost in the rounding


@dataclass(frozen=True)
class Thresholds:
    file: float
    discard: float

    def with_caution(self, caution: Caution) -> "Thresholds":
        """Caution multiplies the odds that are asked for. It never makes a discard easier."""
        if caution == "normal":
            return self
        odds_for = self.file * _CAUTION_ODDS[caution]
        file = odds_for / (odds_for + 1 - self.file)
        return Thresholds(file, max(self.discard, file))


def decide(
    filter_: Filter,
    message: Searchable,
    thresholds: Thresholds,
    reader: Reader | None,
    scores: Scores | None = None,
    explain: bool = True,
) -> Verdict:
    """A caller that already has the filter's scores of the message may pass them."""
    thresholds = thresholds.with_caution(filter_.setup.preferences.caution)
    scores = scores or filter_.scores(message.message)
    case = Case(filter_, message, scores, thresholds.file, reader)
    choice = _guarded(case, _chosen(case))
    return _with_action(case, choice, _verdict(case, choice, explain), thresholds.discard)


def _chosen(case: Case) -> Choice:
    with suppress(NoLanguageModel):  # only the last chooser needs it
        for chooser in CHOOSERS:
            if choice := chooser(case):
                return choice
    return choosing.unsure(case)


def _guarded(case: Case, choice: Choice) -> Choice:
    applying = VETOES
    if choice.moves:
        applying += SPAM_GUARDS if case.always else SPAM_GUARDS + GUARDS
    for guard in applying:
        if held_back := guard(case, choice):
            return held_back
    return choice


def _verdict(case: Case, choice: Choice, explain: bool) -> Verdict:
    reasons = Reasons(choice.reasons or ())
    if choice.reasons is None and explain:
        reasons = _reasons(case.filter, case.scores, case.keywords, choice.best)
    folder = case.folder(choice.best if choice.moves else INBOX_POSITION)
    others = (one for one in case.ranking[:3] if one != choice.best)
    rivals = [one for one in others if case.scores.chance[one] or case.boosts[one]]
    return Verdict(
        choice.basis,
        choice.detail,
        folder=folder.name,
        folder_id=folder.id,
        best=case.folder(choice.best).name,
        confidence=round(choice.confidence, 4),
        runner_up=case.folder(rivals[0]).name if rivals else "",
        reasons=reasons.named,
        rest=reasons.rest,
        drag=choice.drag,
        guesses=_guesses(case, choice),
        meaning=case.meaning_read,
    )


def _guesses(case: Case, choice: Choice) -> tuple[str, ...]:
    """Other than INBOX. None is far-fetched, or one that a rule forbids."""
    scores, found = case.scores, [choice.best] if choice.moves else []
    for one in case.ranking[: _MOST_GUESSES + 2]:
        if one in (INBOX_POSITION, *found):
            continue
        chance = scores.chance[one]
        stands_out = chance * len(scores.chance) >= _TIMES_AN_EVEN_SHARE
        is_likely = chance >= _LEAST_GUESS and (stands_out or not scores.is_strange(one))
        if is_likely or case.boosts[one]:
            found.append(one)
    folders = map(case.folder, found)
    return tuple(folder.name for folder in folders if folder.id not in case.never)[:_MOST_GUESSES]


def _with_action(case: Case, choice: Choice, verdict: Verdict, sure_to_discard: float) -> Verdict:
    action = case.filter.setup.preferences.action(verdict.folder_id)
    if action and action.kind == "forward" and guards.may_be_forwarded(case, choice):
        return replace(verdict, action="forward", forward_to=action.address)
    if (
        action
        and action.kind == "discard"
        and guards.may_be_discarded(case, choice, sure_to_discard)
    ):
        return replace(verdict, action="discard")
    return verdict


def reasons_for(filter_: Filter, message: Searchable, scores: Scores, folder: int) -> Reasons:
    """What speaks for any one folder, given by its id."""
    if filter_.profile:
        clauses = [clause for clause in filter_.profile.clauses if clause.folder == folder]
        weights: dict[str, float] = {}
        for clause in clauses:
            for term, weight in clause.found(message):
                weights[str(term)] = weight
        return Reasons(_top(Reason(*pair) for pair in weights.items()))
    keywords = [k for k in filter_.setup.keywords if message.has(k.vote.keyword)]
    return _reasons(filter_, scores, keywords, filter_.position[folder])


def _reasons(filter_: Filter, scores: Scores, keywords: list[Weighed], folder: int) -> Reasons:
    learned = scores.reasons(folder)
    named = {reason.term: reason for reason in learned.named}
    for keyword in keywords:
        if filter_.position[keyword.vote.folder] == folder:
            term = str(keyword.vote.keyword)
            weight = keyword.boost + (named[term].weight if term in named else 0.0)
            named[term] = Reason(term, weight, keyword.inside, keyword.inside + keyword.outside)
    return Reasons(_top(named.values()), _top(learned.rest))


def _top(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    ranked = sorted(reasons, key=lambda reason: (-reason.weight, reason.term))[:REASONS]
    return tuple(
        replace(reason, weight=round(reason.weight, 3))
        for reason in ranked
        if reason.weight >= _LEAST_REASON
    )
