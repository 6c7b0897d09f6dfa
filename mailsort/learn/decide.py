"""The one decision path: a user's hard rules, then their profile or their drags, then the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log

import msgspec
import numpy as np

from mailsort.learn.filter import Filter
from mailsort.learn.keywords import FLOOR, Weighed
from mailsort.learn.model import INBOX_POSITION
from mailsort.learn.preferences import Rule
from mailsort.learn.profiles.profile import Profile
from mailsort.learn.scores import UNSURE, Scores
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message
from mailsort.verdict import Basis, Reason, Verdict

REASONS = 10  # recorded with a verdict
_LEAST_REASON = 0.001  # any smaller weight is lost in the rounding
_ONLY_A_RULE_IS_SURE = 0.9999  # the highest confidence below 1 that a verdict's four places hold
_LARGEST_LEAD = 30  # in log-odds: far past certainty


@dataclass(frozen=True)
class Thresholds:
    file: float
    discard: float


@dataclass(frozen=True)
class _Choice:
    best: int  # a position among the filter's folders
    confidence: float
    basis: Basis
    detail: str = ""
    reasons: tuple[Reason, ...] | None = None  # None: the model's and the keywords'

    @property
    def moves(self) -> bool:
        return self.basis in ("model", "keyword", "drags", "rule", "profile")


def decide(
    filter_: Filter,
    message: Searchable,
    thresholds: Thresholds,
    scores: Scores | None = None,
    explain: bool = True,
) -> Verdict:
    """A caller that already has the filter's scores of the message may pass them."""
    scores = scores or filter_.scores(message.message)
    folders = filter_.setup.folders
    always, never = ruling(filter_.setup.preferences.rules, message)
    keywords = [k for k in filter_.setup.keywords if message.has(k.vote.keyword)]
    boosts = np.zeros(len(folders))
    for keyword in keywords:
        boosts[filter_.position[keyword.vote.folder]] += keyword.boost
    ranking = np.argsort(-np.log(scores.chance + FLOOR) - boosts, kind="stable").tolist()

    if always:
        choice = _by_rule(filter_, always)
    elif filter_.profile:
        choice = _by_profile(filter_, filter_.profile, message, scores)
    else:
        choice = _by_model(scores, ranking[0], boosts, thresholds.file)
    if rule := never.get(folders[choice.best].id):
        said = rule.said(folders[choice.best].name)
        choice = _Choice(choice.best, choice.confidence, "never", said, choice.reasons)
    elif choice.moves and (doubt := _doubt(filter_, message, scores, choice, always)):
        choice = _Choice(choice.best, choice.confidence, doubt, "", choice.reasons)

    reasons = choice.reasons
    if reasons is None:
        reasons = _reasons(filter_, scores, keywords, choice.best) if explain else ()
    folder = folders[choice.best if choice.moves else INBOX_POSITION]
    rivals = [i for i in ranking[:3] if i != choice.best and (scores.chance[i] or boosts[i])]
    verdict = Verdict(
        choice.basis,
        choice.detail,
        folder=folder.name,
        folder_id=folder.id,
        best=folders[choice.best].name,
        confidence=round(choice.confidence, 4),
        runner_up=folders[rivals[0]].name if rivals else "",
        reasons=reasons,
    )
    action = filter_.setup.preferences.action(folder.id)
    if action is None:
        return verdict
    if action.kind == "discard":
        # Neither a keyword, a few drags nor a profile is sure enough to throw mail away.
        sure = 1.0 if always else min(choice.confidence, scores.confidence(choice.best))
        if sure >= thresholds.discard:
            return msgspec.structs.replace(verdict, action="discard")
    elif _may_be_forwarded(message.message) and folders[choice.best].kind != "junk":
        return msgspec.structs.replace(verdict, action="forward", forward_to=action.address)
    return verdict


def ruling(rules: Sequence[Rule], message: Searchable) -> tuple[Rule | None, dict[int, Rule]]:
    """The always rule that decides, and the never rules that match, by folder id.

    Never beats always. Among always rules the one with most keywords wins, and then the newest.
    """
    matched = [rule for rule in reversed(rules) if all(map(message.has, rule.keywords))]
    never = {rule.folder: rule for rule in matched if not rule.always}
    always = [rule for rule in matched if rule.always and rule.folder not in never]
    return max(always, key=lambda rule: len(rule.keywords), default=None), never


def reasons_for(
    filter_: Filter, message: Searchable, scores: Scores, folder: int
) -> tuple[Reason, ...]:
    """What speaks for any one folder, given by its id."""
    if filter_.profile:
        clauses = [clause for clause in filter_.profile.clauses if clause.folder == folder]
        weights: dict[str, float] = {}
        for clause in clauses:
            for term, weight in clause.found(message):
                weights[str(term)] = weight
        return _top(weights)
    keywords = [k for k in filter_.setup.keywords if message.has(k.vote.keyword)]
    return _reasons(filter_, scores, keywords, filter_.position[folder])


def _doubt(
    filter_: Filter, message: Searchable, scores: Scores, choice: _Choice, rule: Rule | None
) -> Basis | None:
    """Why a message must not go where it seems to belong."""
    folder, mail = filter_.setup.folders[choice.best], message.message
    if folder.kind == "junk":
        is_asked_for = choice.basis in ("rule", "keyword", "drags") or scores.is_like_a_drag(
            choice.best
        )
        return None if is_asked_for or filter_.setup.learns_junk else "junk"
    action = filter_.setup.preferences.action(folder.id)
    if folder.kind == "inbox" or (action and action.kind == "discard"):
        return None  # a sender's own mark must not get them past a discard
    if mail.spam:
        return "spam"
    if mail.forged and not _holds_without_sender(filter_, mail, choice, rule):
        return "forged"
    return None


def _holds_without_sender(
    filter_: Filter, mail: Message, choice: _Choice, rule: Rule | None
) -> bool:
    """Lists break DMARC as a matter of course, and a rule may not care who sent the mail."""
    if rule:
        return all(keyword.field != "from" for keyword in rule.keywords)
    if not mail.list_id:
        return False
    anonymous = filter_.scores(msgspec.structs.replace(mail, sender="", sender_name=""))
    return anonymous.confidence(choice.best) > UNSURE


def _may_be_forwarded(mail: Message) -> bool:
    return not (mail.report or mail.spam or mail.forged)


def _by_rule(filter_: Filter, rule: Rule) -> _Choice:
    best = filter_.position[rule.folder]
    said = rule.said(filter_.setup.folders[best].name)
    return _Choice(best, 1.0, "rule", said, tuple(Reason(str(k), 1.0) for k in rule.keywords))


def _by_profile(filter_: Filter, profile: Profile, message: Searchable, scores: Scores) -> _Choice:
    clause = profile.deciding(message)
    best = INBOX_POSITION
    found = []
    if clause:
        best = filter_.position[clause.folder]
        found = sorted(clause.found(message), key=lambda pair: -pair[1])
    reasons = tuple(Reason(str(term), weight) for term, weight in found)
    return _Choice(best, scores.confidence(best), "profile", profile.kind, reasons)


def _by_model(scores: Scores, best: int, boosts: np.ndarray, threshold: float) -> _Choice:
    learned = scores.confidence(best)
    confidence = min(_with_keywords(learned, best, boosts), _ONLY_A_RULE_IS_SURE)
    by_keyword = learned < threshold <= confidence

    # The drag rules outrank the model, but not a keyword that tipped the balance.
    if scores.dragged_to is not None and scores.dragged_to != best and not by_keyword:
        best, confidence = scores.dragged_to, 0.0
    if scores.is_corrected(best):
        return _Choice(best, min(confidence, UNSURE), "corrected")
    if best == scores.dragged_to and confidence < threshold:
        return _Choice(best, threshold, "drags")

    is_usual_for_inbox = best == INBOX_POSITION and not scores.is_strange(best)
    if confidence >= threshold or is_usual_for_inbox:
        return _Choice(best, confidence, "keyword" if by_keyword else "model")
    return _Choice(best, confidence, "strange" if scores.is_strange(best) else "unsure")


def _with_keywords(confidence: float, folder: int, boosts: np.ndarray) -> float:
    """Move the log-odds by as much as the folder's keywords lead those of any other folder."""
    if not boosts.any():
        return confidence
    best_rival = np.delete(boosts, folder).max(initial=0)
    lead = min(float(boosts[folder] - best_rival), _LARGEST_LEAD)
    confidence = min(max(confidence, FLOOR), _ONLY_A_RULE_IS_SURE)
    log_odds = log(confidence / (1 - confidence)) + lead
    return 1 / (1 + exp(-log_odds))


def _reasons(
    filter_: Filter, scores: Scores, keywords: list[Weighed], folder: int
) -> tuple[Reason, ...]:
    weights = scores.reasons(folder, REASONS)
    for keyword in keywords:
        if filter_.position[keyword.vote.folder] == folder:
            term = str(keyword.vote.keyword)
            weights[term] = weights.get(term, 0.0) + keyword.boost
    return _top(weights)


def _top(weights: dict[str, float]) -> tuple[Reason, ...]:
    ranked = sorted(weights.items(), key=lambda pair: (-pair[1], pair[0]))[:REASONS]
    return tuple(
        Reason(term, round(weight, 3)) for term, weight in ranked if weight >= _LEAST_REASON
    )
