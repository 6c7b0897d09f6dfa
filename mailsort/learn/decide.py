"""The one decision path: a user's hard rules, then their profile or their drags, then the model.

Guards then hold back what must not be hidden.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from mailsort.learn import guards
from mailsort.learn.filter import Filter
from mailsort.learn.keywords import FLOOR, Weighed, lifted
from mailsort.learn.model import INBOX_POSITION
from mailsort.learn.preferences import Caution, Rule
from mailsort.learn.profiles.profile import Profile
from mailsort.learn.reasons import Reasons
from mailsort.learn.scores import UNSURE, Scores
from mailsort.mail.keyword import Searchable
from mailsort.verdict import Basis, Reason, Verdict

REASONS = 10  # the most that are recorded with a verdict
_CAUTION_ODDS = {"low": 0.4, "high": 4.0}  # round figures: 84% becomes 68% and 95%
_LEAST_REASON = 0.001  # any smaller weight is lost in the rounding
_ONLY_A_RULE_IS_SURE = 0.9999  # the highest confidence below 1 that a verdict's four places hold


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


@dataclass(frozen=True)
class _Choice:
    best: int  # a position among the filter's folders
    confidence: float
    basis: Basis
    detail: str = ""
    reasons: tuple[Reason, ...] | None = None  # None: the model's and the keywords'
    drag: str = ""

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
    thresholds = thresholds.with_caution(filter_.setup.preferences.caution)
    folders = filter_.setup.folders
    always, never = ruling(filter_.setup.preferences.rules, message)
    keywords = [k for k in filter_.setup.keywords if message.has(k.vote.keyword)]
    boosts, sways = np.zeros(len(folders)), np.zeros(len(folders))
    for keyword in keywords:
        boosts[filter_.position[keyword.vote.folder]] += keyword.boost
        sways[filter_.position[keyword.vote.folder]] += keyword.sway
    ranking = np.argsort(-np.log(scores.chance + FLOOR) - sways, kind="stable").tolist()

    if always:
        choice = _by_rule(filter_, always)
    elif filter_.profile:
        choice = _by_profile(filter_, filter_.profile, message, scores)
    else:
        choice = _by_model(scores, ranking[0], boosts, min(thresholds.file, _ONLY_A_RULE_IS_SURE))
    if rule := never.get(folders[choice.best].id):
        choice = replace(choice, basis="never", detail=rule.said(folders[choice.best].name))
    elif choice.moves and choice.best != INBOX_POSITION:
        choice = _guarded(filter_, message, scores, choice, always, keywords)

    reasons = Reasons(choice.reasons or ())
    if choice.reasons is None and explain:
        reasons = _reasons(filter_, scores, keywords, choice.best)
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
        reasons=reasons.named,
        rest=reasons.rest,
        drag=choice.drag,
    )
    action = filter_.setup.preferences.action(folder.id)
    if action is None:
        return verdict
    if action.kind == "discard":
        # Neither a keyword, a few drags nor a profile is sure enough to throw mail away.
        sure = 1.0 if always else min(choice.confidence, scores.confidence(choice.best))
        is_of_its_kind = always or guards.may_be_discarded(
            filter_, message.message, scores, choice.best
        )
        if sure >= thresholds.discard and is_of_its_kind:
            return msgspec.structs.replace(verdict, action="discard")
    elif guards.may_be_forwarded(message.message) and folders[choice.best].kind != "junk":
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


def _guarded(
    filter_: Filter,
    message: Searchable,
    scores: Scores,
    choice: _Choice,
    rule: Rule | None,
    keywords: list[Weighed],
) -> _Choice:
    """The choice, or the same findings with the basis on which the message stays in INBOX."""
    mail, folder = message.message, filter_.setup.folders[choice.best]
    if basis := guards.about_spam(filter_, mail, scores, choice.best, choice.basis, rule):
        return replace(choice, basis=basis, detail="")
    if rule:
        return choice
    if guards.is_an_answer(filter_, mail):
        return replace(choice, basis="answer", detail="")
    own = [keyword for keyword in keywords if keyword.vote.folder == folder.id]
    if choice.basis == "keyword" and guards.is_by_one_untried_word(filter_, message, own):
        return replace(choice, basis="untried", confidence=UNSURE, detail=str(own[0].vote.keyword))
    # A profile is printed whole, and a keyword that the folder's mail lacks asks for a new kind.
    if choice.basis == "profile" or any(not (k.inside or k.is_overruled) for k in own):
        return choice
    if scores.standing(choice.best) == "new":
        sender = mail.sender if scores.has_sender_in(choice.best) else ""
        confidence = min(choice.confidence, UNSURE)
        return replace(choice, basis="new", detail=sender, confidence=confidence)
    if guards.is_from_a_correspondent_among_strangers(filter_, mail, choice.best):
        return replace(choice, basis="correspondent")
    return choice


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
    def confidence_in(folder: int, to_pass: float = threshold) -> float:
        with_keywords = lifted(scores.confidence(folder), folder, boosts, to_pass)
        return min(with_keywords, _ONLY_A_RULE_IS_SURE)

    # Most mail like this may lie in INBOX only because the user did not get round to dragging it.
    if best == INBOX_POSITION and confidence_in(scores.likeliest_folder) >= threshold:
        best = scores.likeliest_folder
    confidence = confidence_in(best)
    is_sure = scores.confidence(best) >= threshold and not scores.is_strange(best)
    by_keyword = confidence >= threshold and confidence > scores.confidence(best) and not is_sure

    # The drag rules outrank the model, but not a keyword that tipped the balance.
    drag = scores.drag_to_follow
    if drag and not (drag.is_beyond_doubt or scores.confidence(drag.folder) > UNSURE):
        drag = None
    if drag and drag.folder != best and not by_keyword:
        best, is_sure = drag.folder, False
    shown = confidence_in(best, to_pass=0.0)  # which does not depend on the threshold
    if correction := scores.correction(best):
        return _Choice(best, min(shown, UNSURE), "corrected", drag=correction.identity)
    if by_keyword or (is_sure and confidence >= threshold):
        return _Choice(best, shown, "keyword" if by_keyword else "model")
    if drag and drag.folder == best:
        return _Choice(best, shown, "drags", drag=drag.identity)
    if scores.is_strange(best):
        return _Choice(best, shown, "strange")
    return _Choice(best, shown, "model" if best == INBOX_POSITION else "unsure")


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
        msgspec.structs.replace(reason, weight=round(reason.weight, 3))
        for reason in ranked
        if reason.weight >= _LEAST_REASON
    )
