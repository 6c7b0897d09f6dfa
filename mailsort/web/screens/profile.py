"""Profile: the prototype, the linear model and the rules, with what each term finds."""

from collections import defaultdict

from starlette.responses import Response

from mailsort.commands.command import ShowProfileTerms
from mailsort.commands.screens import ProfileTerms
from mailsort.learn.preferences import ProfileKind
from mailsort.web import forms
from mailsort.web.visit import Visit


def show(visit: Visit) -> Response:
    """Learning a profile may take seconds, so its terms are loaded into this."""
    return visit.show("profile", kind=_kind(visit))


def terms(visit: Visit) -> Response:
    found = visit.report(ShowProfileTerms(_kind(visit)), ProfileTerms)
    clauses = defaultdict(list)
    for clause in found.report.profile.clauses:
        clauses[clause.folder].append(clause)
    weights = (abs(weight) for one in found.report.profile.clauses for _, weight in one.terms)
    return visit.show(
        "profile_terms",
        kind=_kind(visit),
        report=found.report,
        holders=found.holders,
        clauses=clauses,
        heaviest=max(weights, default=1),
    )


def _kind(visit: Visit) -> ProfileKind:
    asked = forms.profile_kind(visit.request.query_params.get("kind", ""))
    return asked or visit.account.ledger.preferences.profile or "prototype"
