"""These checks stop a message from being filed, forwarded or discarded, though a folder was chosen.

For example, an answer to the user's own mail stays in INBOX.
"""

import re
from dataclasses import replace

import msgspec
import numpy as np

from mailsort.learn.case import Case, Choice
from mailsort.learn.filter import Filter
from mailsort.learn.keywords import Weighed
from mailsort.learn.model import INBOX_POSITION, Array
from mailsort.learn.scores import UNSURE
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import BULK_KEY, View, key
from mailsort.mail.words import words

_OWN_ID = re.compile(r"\.mailsort[.\w]*@")  # in the Message-ID of mailsort's own messages
_KIN_TO_DISCARD = 0.5  # the likeness from which a stranger's mail is of a kind with an example
_EXAMPLES_TO_TRY_A_WORD = 20  # with fewer, even an everyday word is likely to be in none of them


def never(case: Case, choice: Choice) -> Choice | None:
    folder = case.folder(choice.best)
    rule = case.never.get(folder.id)
    return replace(choice, basis="never", detail=rule.said(folder.name)) if rule else None


def corrected(case: Case, choice: Choice) -> Choice | None:
    """The user has dragged its like out of that folder."""
    if choice.basis in ("rule", "profile") or not (drag := case.scores.correction(choice.best)):
        return None
    return Choice(choice.best, min(choice.confidence, UNSURE), "corrected", drag=drag.identity)


def junk(case: Case, choice: Choice) -> Choice | None:
    """Junk is left to the spam filter, unless the user asks for more."""
    if case.folder(choice.best).kind != "junk":
        return None
    if choice.basis in ("rule", "keyword", "drags") or case.scores.is_like_a_drag(choice.best):
        return None
    if not case.filter.setup.learns_junk:
        return replace(choice, basis="junk", detail="")
    is_known = _is_from_a_correspondent(case)
    return replace(choice, basis="correspondent", detail="") if is_known else None


def spam(case: Case, choice: Choice) -> Choice | None:
    if case.mail.spam and _is_for_good_mail(case, choice.best):
        return replace(choice, basis="spam", detail="")
    return None


def forged(case: Case, choice: Choice) -> Choice | None:
    is_doubted = case.mail.forged and _is_for_good_mail(case, choice.best)
    if is_doubted and not _holds_without_sender(case, choice.best):
        return replace(choice, basis="forged", detail="")
    return None


def answer(case: Case, choice: Choice) -> Choice | None:
    """To the user's own mail, in a conversation that they have not dragged out of INBOX."""
    filter_, mail, model = case.filter, case.mail, case.filter.model
    ids = filter_.sent.answered_ids(mail)
    if mail.list_id or not (ids or filter_.sent.is_answered_by_subject(mail)):
        return None
    drags = model.drags[_in_conversation(filter_, mail, list(ids))]
    if len(drags) and model.label[drags[-1]] != INBOX_POSITION:
        return None
    return replace(choice, basis="answer", detail="")


def untried(case: Case, choice: Choice) -> Choice | None:
    """Only one plain keyword speaks for the folder, and none of the folder's mail has it yet."""
    own = _keywords_for(case, choice.best)
    if choice.basis != "keyword" or len(own) != 1 or not own[0].is_untried:
        return None
    if case.mail.bulk or case.mail.automatic or _is_about(case, own[0].vote.keyword.text):
        return None
    return replace(choice, basis="untried", confidence=UNSURE, detail=str(own[0].vote.keyword))


def correspondent(case: Case, choice: Choice) -> Choice | None:
    """The user writes to its sender, and the folder holds only bulk mail and others' notices."""
    if _is_the_users_word(case, choice) or not _is_from_a_correspondent(case):
        return None
    model = case.filter.model
    inside = model.label == choice.best
    if (model.sender[inside] == key(View.SENDER, case.mail.sender)).any():
        return None
    inside[model.holders_of(BULK_KEY)] = False
    if case.filter.sent.are_written_to(model.sender[inside]).any():
        return None
    return replace(choice, basis="correspondent")


def new(case: Case, choice: Choice) -> Choice | None:
    """With no language model, any mail that is new for its sender may be urgent."""
    if case.reader or _is_the_users_word(case, choice):
        return None
    if case.scores.standing(choice.best) != "new":
        return None
    sender = case.mail.sender if case.scores.has_sender_in(choice.best) else ""
    return replace(choice, basis="new", detail=sender, confidence=min(choice.confidence, UNSURE))


def may_be_forwarded(case: Case, choice: Choice) -> bool:
    mail = case.mail
    is_unwanted = mail.report or mail.spam or mail.forged or case.folder(choice.best).kind == "junk"
    return not (is_unwanted or _is_for_mailsort(case))


def may_be_discarded(case: Case, choice: Choice, sure: float) -> bool:
    """By a rule; or if the model itself is sure, and the user has left such mail in the folder."""
    if case.always:
        return True
    if min(choice.confidence, case.scores.confidence(choice.best)) < sure:
        return False
    if _is_from_a_correspondent(case):
        return False
    standing = case.scores.standing(choice.best)
    if standing == "unknown":
        return case.scores.likeness_to(choice.best) >= _KIN_TO_DISCARD
    return standing in ("twin", "usual")


def can_try_words(filter_: Filter) -> bool:
    return len(filter_.model.label) >= _EXAMPLES_TO_TRY_A_WORD


def _is_for_mailsort(case: Case) -> bool:
    """The user's own copy of a command shows their secret address, and may quote a sign-in link."""
    mail, secret = case.mail, case.filter.setup.secret
    texts = (*mail.recipients, mail.header.lower(), mail.subject, mail.body)
    is_an_answer = any(_OWN_ID.search(one) for one in mail.thread)
    return is_an_answer or bool(secret and any(secret in text for text in texts))


def _is_for_good_mail(case: Case, position: int) -> bool:
    """A sender's own spam mark must not get them past Junk or a discard."""
    folder = case.folder(position)
    action = case.filter.setup.preferences.action(folder.id)
    return folder.kind != "junk" and not (action and action.kind == "discard")


def _keywords_for(case: Case, folder: int) -> list[Weighed]:
    return [keyword for keyword in case.keywords if keyword.vote.folder == case.folder(folder).id]


def _is_the_users_word(case: Case, choice: Choice) -> bool:
    """A profile is printed whole, and a keyword that the folder lacks asks for a new kind."""
    own = _keywords_for(case, choice.best)
    return choice.basis == "profile" or any(not (k.inside or k.is_overruled) for k in own)


def _is_about(case: Case, word: str) -> bool:
    """Mail that may be a person's must be about such a word, and not merely use it.

    If the mailbox is too small to show that the word is rare, it must be half of the subject.
    Otherwise it must be in the subject, where the user knows the sender.
    """
    mail, is_in_subject = case.mail, case.message.has(Keyword("subject", word))
    if not can_try_words(case.filter):
        return is_in_subject and 2 * len(word.split()) >= len(words(mail.subject).split())
    is_known = case.scores.has_sender_in(INBOX_POSITION) or case.filter.sent.writes_to(mail.sender)
    return is_in_subject or not is_known


def _in_conversation(filter_: Filter, mail: Message, answered_ids: list[str]) -> Array:
    """Which drags answer the same mail. One that the user's mail itself answered does not count."""
    model = filter_.model
    if answered_ids:
        keys = np.array([key(View.THREAD, id) for id in answered_ids], np.uint32)
        return np.asarray(model.table(keys, model.drags).any(0))
    subject = [word for word in words(mail.subject).split() if not word.isdigit()]  # with its "re"
    keys = np.array([key(View.WORD, word) for word in subject], np.uint32)
    is_same_sender = model.sender[model.drags] == key(View.SENDER, mail.sender)
    return np.asarray(is_same_sender & model.table(keys, model.drags).all(0))


def _is_from_a_correspondent(case: Case) -> bool:
    mail = case.mail
    return case.filter.sent.writes_to(mail.sender) and not (mail.bulk or mail.spam or mail.forged)


def _holds_without_sender(case: Case, folder: int) -> bool:
    """Lists break DMARC as a matter of course, and a rule may not care who sent the mail."""
    if case.always:
        return all(keyword.field != "from" for keyword in case.always.keywords)
    if not case.mail.list_id:
        return False
    anonymous = case.filter.scores(msgspec.structs.replace(case.mail, sender="", sender_name=""))
    return anonymous.confidence(folder) > UNSURE
