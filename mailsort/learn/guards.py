"""What keeps a message in INBOX, or out of Trash, although it seems to belong in a folder."""

import msgspec
import numpy as np

from mailsort.learn.filter import Filter
from mailsort.learn.keywords import Weighed
from mailsort.learn.model import INBOX_POSITION, Array
from mailsort.learn.preferences import Rule
from mailsort.learn.scores import UNSURE, Scores
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message
from mailsort.mail.terms import BULK_KEY, View, key
from mailsort.mail.words import words
from mailsort.verdict import Basis

_KIN_TO_DISCARD = 0.5  # the likeness from which a stranger's mail is of a kind with an example
_EXAMPLES_TO_TRY_A_WORD = 20  # with fewer, even an everyday word is likely to be in none of them


def about_spam(
    filter_: Filter, mail: Message, scores: Scores, folder: int, basis: Basis, rule: Rule | None
) -> Basis | None:
    """These hold for rules too."""
    target = filter_.setup.folders[folder]
    if target.kind == "junk":
        is_asked_for = basis in ("rule", "keyword", "drags") or scores.is_like_a_drag(folder)
        if is_asked_for:
            return None
        if not filter_.setup.learns_junk:
            return "junk"
        return "correspondent" if _is_from_a_correspondent(filter_, mail) else None
    action = filter_.setup.preferences.action(target.id)
    if action and action.kind == "discard":
        return None  # a sender's own mark must not get them past a discard
    if mail.spam:
        return "spam"
    if mail.forged and not _holds_without_sender(filter_, mail, folder, rule):
        return "forged"
    return None


def is_an_answer(filter_: Filter, mail: Message) -> bool:
    """To the user's own mail, in a conversation that they have not dragged out of INBOX."""
    ids = filter_.sent.answered_ids(mail)
    if mail.list_id or not (ids or filter_.sent.is_answered_by_subject(mail)):
        return False
    model = filter_.model
    drags = model.drags[_in_conversation(filter_, mail, list(ids))]
    return not len(drags) or model.label[drags[-1]] == INBOX_POSITION


def is_from_a_correspondent_among_strangers(filter_: Filter, mail: Message, folder: int) -> bool:
    """The user writes to its sender, and the folder holds only bulk mail and others' notices."""
    if not _is_from_a_correspondent(filter_, mail):
        return False
    model = filter_.model
    inside = model.label == folder
    if (model.sender[inside] == key(View.SENDER, mail.sender)).any():
        return False
    inside[model.holders_of(BULK_KEY)] = False
    return not filter_.sent.are_written_to(model.sender[inside]).any()


def can_try_words(filter_: Filter) -> bool:
    return len(filter_.model.label) >= _EXAMPLES_TO_TRY_A_WORD


def is_by_one_untried_word(filter_: Filter, message: Searchable, keywords: list[Weighed]) -> bool:
    """Mail that may be a person's must be about such a word, and not merely use it.

    If the mailbox is too small to show that the word is rare, it must be half of the subject.
    Otherwise it must be in the subject, where the user knows the sender.
    """
    mail, model = message.message, filter_.model
    if len(keywords) != 1 or not keywords[0].is_untried or mail.bulk or mail.automatic:
        return False
    word = keywords[0].vote.keyword.text
    is_in_subject = message.has(Keyword("subject", word))
    if not can_try_words(filter_):
        return not (is_in_subject and 2 * len(word.split()) >= len(words(mail.subject).split()))
    in_inbox = (model.sender == key(View.SENDER, mail.sender)) & (model.label == INBOX_POSITION)
    is_known = in_inbox.any() or filter_.sent.writes_to(mail.sender)
    return is_known and not is_in_subject


def may_be_discarded(filter_: Filter, mail: Message, scores: Scores, folder: int) -> bool:
    """Only mail of a kind that the user has left in the folder."""
    if _is_from_a_correspondent(filter_, mail):
        return False
    standing = scores.standing(folder)
    if standing == "unknown":
        return scores.likeness_to(folder) >= _KIN_TO_DISCARD
    return standing == "usual"


def may_be_forwarded(mail: Message) -> bool:
    return not (mail.report or mail.spam or mail.forged)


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


def _is_from_a_correspondent(filter_: Filter, mail: Message) -> bool:
    return filter_.sent.writes_to(mail.sender) and not (mail.bulk or mail.spam or mail.forged)


def _holds_without_sender(filter_: Filter, mail: Message, folder: int, rule: Rule | None) -> bool:
    """Lists break DMARC as a matter of course, and a rule may not care who sent the mail."""
    if rule:
        return all(keyword.field != "from" for keyword in rule.keywords)
    if not mail.list_id:
        return False
    anonymous = filter_.scores(msgspec.structs.replace(mail, sender="", sender_name=""))
    return anonymous.confidence(folder) > UNSURE
