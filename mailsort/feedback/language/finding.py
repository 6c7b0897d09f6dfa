"""Find the message that a command is about: by its reference, its subject, or a forward of it."""

import re

from mailsort.commands.context import Context
from mailsort.commands.folder_names import folders_named
from mailsort.commands.outcomes import Named
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.spelling import SHORT_ID
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.learn.filter import Folder
from mailsort.mail.message import Message
from mailsort.mail.words import holds, words

_VERDICTS_SEARCHED = 5000
_OPENING_WORDS = 30  # of a message, by which it is known in a forward's text
_POINTING = frozenset(
    {"this", "that", "it", "one", "mail", "message", "is", "here", "in", "my", "inbox", "please"}
)
# What a question about a message says, besides naming it.
_ASKING = _POINTING | frozenset(
    words(
        "a about an are by did didn't discard discarded do does doesn't e-mail email emails end"
        " ended file filed folder forward forwarded from get go goes going gone got has hasn't have"
        " into isn't it's keep kept land landed last latest leave left mails mailsort messages move"
        " moved not of on put send sent sort sorted stay stayed still the there to trash up was"
        " wasn't went were with you"
    ).split()
)
_QUESTION = re.compile(r"(?:did|do|does|is|are|was|were|has|have)(n'?t)?\b", re.I)
_PLACE = re.compile(r"(?=\b(?:to|in|into|under) (?:(?:the|my) )?(.+?)(?: folder)?[?!. ]*$)", re.I)

_Subjects = list[tuple[Named, str]]  # each message with the words of its subject


def candidates(asking: Asking, typed: Typed) -> list[Named]:
    """Newest first."""
    context, mail = asking.context, _all_mail(asking)
    if found := re.fullmatch(rf"#([0-9a-f]{{{SHORT_ID}}})[.?!]?", typed.text.lower()):
        return [one for one in mail if one.identity.startswith(found[1])]
    wanted = words(typed.text)
    parts = set(wanted.split())
    only_points = parts <= _POINTING
    subjects = [(one, words(one.subject)) for one in mail]
    named = [one for one, subject in subjects if wanted and subject == wanted]
    if not (named or only_points):
        named = [one for one, subject in subjects if parts <= set(subject.split())]
    if asking.about and (only_points or not named):
        return _like(context, asking.about, subjects)
    if only_points and not named:
        raise _needs_words(typed)
    return named or _described(context, typed, subjects)


def place_in(question: str, folders: list[Folder]) -> tuple[str, Folder | None]:
    """`did it go to Work?` is `did it go` and the folder."""
    for found in _PLACE.finditer(question):
        if len(named := folders_named(found[1], folders)) == 1:
            return question[: found.start()], named[0]
    return question, None


def not_found(typed: Typed) -> Mistake:
    if not typed.text or typed.text.startswith("#"):
        return Mistake("mailsort does not know that message.", "recent")
    return Mistake(f'No message that mailsort knows has a subject like "{typed.text}".', "recent")


def _needs_words(typed: Typed) -> Mistake:
    how = f"{typed.verb} {typed.folder.name}" if typed.folder else typed.verb
    return Mistake(f"Add words from the message's subject, or forward it with {how}.", "recent")


def _all_mail(asking: Asking) -> list[Named]:
    """Discarded mail is known only by its verdict. Typed mails may lie in INBOX, too."""
    context, known = asking.context, {}
    for found in context.ledger.verdicts.since(0, _VERDICTS_SEARCHED):
        record = found.record
        known[record.identity] = Named(record.time, record.identity, record.subject, record.sender)
    for one in context.ledger.messages.with_text():
        known[one.identity] = Named(one.arrived, one.identity, one.subject, one.sender)
    commands = {asking.request, *context.ledger.requests.identities()}
    return sorted((one for one in known.values() if one.identity not in commands), reverse=True)


def _described(context: Context, typed: Typed, subjects: _Subjects) -> list[Named]:
    """By its subject and sender in the user's own words. A question may get half of them wrong."""
    text, folder = place_in(typed.text, context.ledger.folders.present())
    wanted = _stems(" ".join(set(words(text).split()) - _ASKING))
    is_question = typed.verb == "why" and bool(_QUESTION.match(typed.text))
    if not wanted and not (is_question and folder):
        raise _needs_words(typed)
    hits = [
        (len(wanted & _stems(f"{subject} {words(one.sender)}")), one) for one, subject in subjects
    ]
    most = max((count for count, _ in hits), default=0)
    if most < (len(wanted) / 2 if is_question else len(wanted)):
        return []
    found = [one for count, one in hits if count == most]
    there = context.ledger.folders.mail_in(folder.id) if folder else set()
    if asks_why_not(typed.text):
        return [one for one in found if one.identity not in there] or found
    return [one for one in found if one.identity in there] or (found if wanted else [])


def asks_why_not(question: str) -> bool:
    opening = _QUESTION.match(question)
    return bool(opening and (opening[1] or holds(words(question), "not")))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in text.split()}


def _like(context: Context, forwarded: Message, subjects: _Subjects) -> list[Named]:
    """Forwarding may change a message's bytes, so it is found by its subject, and then by its
    sender, id and text, as far as the forward has them."""
    subject = words(forwarded.subject)
    alike = [f for f, other in subjects if other == subject and forwarded.sender in ("", f.sender)]
    stored = {one: context.texts[one.identity].message for one in alike}
    if forwarded.message_id:
        return [one for one in alike if stored[one].message_id == forwarded.message_id] or alike
    alike = [one for one in alike if holds(forwarded.body, words(one.sender))] or alike
    openings = {one: " ".join(stored[one].body.split()[:_OPENING_WORDS]) for one in alike}
    return [one for one in alike if holds(forwarded.body, openings[one])] or alike
