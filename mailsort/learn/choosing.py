"""The rules that choose a message's folder. decide.py tries them in order."""

from mailsort.learn.case import Case, Choice
from mailsort.learn.model import INBOX_POSITION
from mailsort.learn.scores import UNSURE
from mailsort.verdict import Reason


def by_rule(case: Case) -> Choice | None:
    if not (rule := case.always):
        return None
    best = case.filter.position[rule.folder]
    reasons = tuple(Reason(str(keyword), 1.0) for keyword in rule.keywords)
    return Choice(best, 1.0, "rule", rule.said(case.folder(best).name), reasons)


def by_profile(case: Case) -> Choice | None:
    if not (profile := case.filter.profile):
        return None
    best, found = INBOX_POSITION, []
    if clause := profile.deciding(case.message):
        best = case.filter.position[clause.folder]
        found = sorted(clause.found(case.message), key=lambda pair: -pair[1])
    reasons = tuple(Reason(str(term), weight) for term, weight in found)
    return Choice(best, case.scores.confidence(best), "profile", profile.kind, reasons)


def by_keyword(case: Case) -> Choice | None:
    """Only where the user's keywords tip the balance."""
    best = case.likeliest
    is_lifted = case.lifted(best, case.threshold) > case.scores.confidence(best)
    if is_lifted and case.passes(best) and not _is_sure(case, best):
        return Choice(best, case.lifted(best), "keyword")
    return None


def by_drags(case: Case) -> Choice | None:
    """Three drags outrank the model, and are not named where it agrees."""
    drag = case.scores.drag_to_follow
    if not drag or not (drag.is_beyond_doubt or case.scores.confidence(drag.folder) > UNSURE):
        return None
    if drag.folder == case.likeliest and by_model(case):
        return None
    return Choice(drag.folder, case.lifted(drag.folder), "drags", drag=drag.identity)


def by_model(case: Case) -> Choice | None:
    best = case.likeliest
    if _is_sure(case, best) and case.passes(best):
        return Choice(best, case.lifted(best), "model")
    return None


def by_kind(case: Case) -> Choice | None:
    """A firm's first mail goes where the user keeps other firms' mail of its kind."""
    folders = case.filter.setup.read.folder_of_kind
    if not folders or case.keywords or not case.is_a_firms_first_mail:
        return None
    meaning = case.meaning()
    if not meaning or meaning.kind not in folders or meaning.sureness < case.threshold:
        return None
    best = case.filter.position[folders[meaning.kind]]
    return Choice(best, meaning.sureness, "kind", meaning.kind, ())


def unsure(case: Case) -> Choice:
    best = case.likeliest
    if case.scores.is_strange(best):
        return Choice(best, case.lifted(best), "strange")
    return Choice(best, case.lifted(best), "model" if best == INBOX_POSITION else "unsure")


def _is_sure(case: Case, folder: int) -> bool:
    """The model by itself."""
    return case.scores.confidence(folder) >= case.threshold and not case.scores.is_strange(folder)
