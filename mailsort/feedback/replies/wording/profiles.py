"""Write the reply to `profile`, in enough detail that a reader could sort mail with it by hand.

The layout follows Figures 1 to 3 of Pazzani (2000).
"""

from collections.abc import Mapping
from itertools import groupby
from typing import get_args

from mailsort.commands.outcomes import ProfileReport
from mailsort.feedback.replies.page import Page, Span, count, faint, strong
from mailsort.feedback.replies.wording.general import word
from mailsort.learn.preferences import Preferences, ProfileKind
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.keyword import Keyword
from mailsort.mail.words import written
from mailsort.verdict import percent


@word.register
def _report(report: ProfileReport, page: Page) -> None:
    _show(page, report.profile, report.names, report.preferences)
    page.add("heading", "How well it does")
    if tested := report.tested:
        page.say(
            f"On {count(tested)} of yours that it did not learn from, the right folder is named"
        )
        page.item("by this profile: ", strong(percent(report.right / tested)))
        page.item("by the default model: ", strong(percent(report.model_right / tested)))
    else:
        page.say("It has learned from all of your mail, so none is left to test it on.")
    kind, in_use = report.profile.kind, report.in_use
    page.say(
        "Deciding now: ", strong(f"your {in_use} profile" if in_use else "the default model"), "."
    )
    others = [f"profile {other}" for other in get_args(ProfileKind) if other != kind]
    page.offer("use default" if in_use == kind else f"use {kind}", *others)


def _show(page: Page, profile: Profile, names: Mapping[int, str], preferences: Preferences) -> None:
    def place(folder: int) -> list[Span]:
        action = preferences.action(folder)
        does = action and (f" (forward to {action.address})" if action.address else " (discard)")
        return [strong(names[folder]), faint(does or "")]

    if preferences.rules:
        page.add("heading", "Your own rules come first")
        for rule in preferences.rules:
            page.item(rule.said(names[rule.folder]))
    page.add("heading", f"Your {profile.kind} profile")
    if profile.kind == "prototype":
        page.say(
            "A message goes to the folder with which it shares most terms. A tie stays in INBOX."
        )
        for clause in profile.clauses:
            page.item(*place(clause.folder), ": " + ", ".join(_term(t) for t, _ in clause.terms))
    elif profile.kind == "linear":
        page.say(
            "For each folder, add up its start and the numbers of the terms that the message has."
            " The highest total above 0 wins. A tie stays in INBOX."
        )
        heaviest = max((abs(w) for clause in profile.clauses for _, w in clause.terms), default=1)
        for clause in profile.clauses:
            spans = []
            for term, weight in clause.terms:
                text = f"{weight:+d} {_term(term)}"
                spans += [
                    Span(" "),
                    Span(text, "for" if weight > 0 else "against", abs(weight) / heaviest),
                ]
            page.item(*place(clause.folder), f": start at {clause.bias:+d}", *spans)
    else:
        page.say("The first rule that fits decides.")
        for folder, rules in groupby(profile.clauses, lambda clause: clause.folder):
            page.say("File in ", *place(folder), " if")
            for clause in rules:
                page.item("The message contains " + " & ".join(_term(t) for t, _ in clause.terms))
        page.say("Otherwise leave it in INBOX.")
    page.say(
        faint(
            "A term is whole words of the subject or the text, whatever their case and punctuation."
            " Urgent mail and answers to your own stay in INBOX in any case."
        )
    )


def _term(term: Keyword) -> str:
    return str(term) if term.field else f'"{written(term.text)}"'
