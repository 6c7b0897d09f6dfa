"""Choose the few terms that explain a folder's score, and sum up the rest.

A term can weigh much and tell nothing: the words of a footer only say who sent the message, and
the user's own address is in all of their mail.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mailsort.learn import usual
from mailsort.learn.model import Array, Evidence, Model
from mailsort.mail.function_words import say_nothing
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import BULK, VIEW_MASK, View, key
from mailsort.mail.words import holds, words
from mailsort.verdict import Reason

NAMED = 5
SAME_THREAD = "(the same thread)"
FOLDERS_NAME = "(the folder's name)"
USUAL_WORDING = "(the sender's usual wording)"
OTHER_WORDS = "(other words)"

# Chosen by reading the reasons for benchmark mail. No verdict depends on them.
_CANDIDATES = 40
_TELLING_RATIO = 4  # a term that tells is this much more common in the folder than outside it,
_COMMON_SHARE = 0.15  # and no more common outside it than this
_MAIL_TO_SHOW_WORDING = 5
_ALWAYS_SOUGHT = 3  # reasons, each with at least
_LEAST_SHARE = 0.01  # of the weight of all that speaks for the folder
_LEAST_FURTHER_SHARE = 0.03


class Reasons(NamedTuple):
    named: tuple[Reason, ...] = ()  # heaviest first
    rest: tuple[Reason, ...] = ()  # sums


def chosen(
    model: Model,
    evidence: Evidence,
    message: Message,
    folder: int,
    weights: Array,
    term: Callable[[int], Keyword],
) -> Reasons:
    """`weights` and `term` go by the evidence's terms. The result adds up to those weights."""
    examples = np.ones(len(model.label), bool)
    if evidence.left_out is not None:
        examples[evidence.left_out] = False
    in_folder = (model.label == folder) & examples
    author, by_author = _author(model, message, examples)
    inside, theirs = _holders(evidence, in_folder, by_author)
    everywhere = (evidence.holders.astype(int) - (evidence.left_out is not None)).clip(0)
    size, authors_mail = np.count_nonzero(in_folder), np.count_nonzero(by_author)
    share_inside = inside / max(size, 1)
    share_outside = (everywhere - inside) / max(np.count_nonzero(examples) - size, 1)
    is_telling = (share_inside > _TELLING_RATIO * share_outside) & (share_outside <= _COMMON_SHARE)
    views = evidence.keys & VIEW_MASK
    is_usual = (views == View.WORD) | (views == View.PAIR)
    is_usual &= usual.is_usual(theirs, int(authors_mail)) & (theirs >= _MAIL_TO_SHOW_WORDING)

    subject, domain = words(message.subject), words(message.sender.rpartition("@")[2])
    found = {
        author: Reason(author, 0.0, int(np.count_nonzero(by_author & in_folder)), int(authors_mail))
    }
    author_tells = _TELLING_RATIO * found[author].inside > found[author].everywhere
    is_left = np.ones(len(weights), bool)
    candidates = np.argsort(-weights * np.where(is_usual, 0.5, 1))[:_CANDIDATES]
    may_be_named = (weights > 0) & (is_telling | author_tells)
    for index in candidates[may_be_named[candidates]].tolist():
        one = term(index)
        is_text = one.field in ("", "subject")
        if author_tells and (one.field == "from" or (is_text and holds(domain, one.text))):
            name = author
        elif is_telling[index] and not _is_filler(one, is_usual[index], subject):
            name = _name(one)
        else:
            continue
        earlier = found.get(name) or Reason(name, 0.0, int(inside[index]), int(everywhere[index]))
        found[name] = replace(earlier, weight=earlier.weight + float(weights[index]))
        is_left[index] = False

    named = _heaviest(list(found.values()), float(weights.clip(0).sum()))
    of_usual = float(weights[is_usual & is_left].sum())
    other = float(weights.sum()) - of_usual - sum(reason.weight for reason in named)
    return Reasons(named, (Reason(USUAL_WORDING, of_usual), Reason(OTHER_WORDS, other)))


def _author(model: Model, message: Message, examples: Array) -> tuple[str, Array]:
    """The sender as a keyword, and their examples. For a new sender, those of the domain."""
    by_sender = (model.sender == key(View.SENDER, message.sender)) & examples
    if by_sender.any():
        return f"from:{message.sender}", by_sender
    domain = "@" + message.sender.rpartition("@")[2]
    by_sender[model.holders_of(key(View.SENDER, domain))] = True
    return f"from:{domain}", by_sender & examples


def _holders(evidence: Evidence, first: Array, second: Array) -> tuple[Array, Array]:
    """For each term, how many examples of two sets have it. One pass counts both, for speed."""
    both = first + (second.astype(np.int32) << 16)  # the index has fewer than 2**16 examples
    known = np.flatnonzero(evidence.holders)
    starts = evidence.holders.cumsum() - evidence.holders
    counts = np.zeros(len(evidence.keys), np.int64)
    counts[known] = np.add.reduceat(both.take(evidence.hit_row), starts[known])
    return counts & 0xFFFF, counts >> 16


def _is_filler(term: Keyword, is_usual: bool, subject: str) -> bool:
    is_footer = is_usual and not holds(subject, term.text)
    return is_footer or (term.field in ("", "subject") and say_nothing(term.text))


def _name(term: Keyword) -> str:
    """A word of the subject is also a word of the text, and the two are one reason."""
    if term.field == "thread":
        return SAME_THREAD
    if term.text == BULK:
        return BULK
    return str(Keyword("", term.text) if term.field == "subject" else term)


def _heaviest(reasons: list[Reason], total: float) -> tuple[Reason, ...]:
    """A phrase and one of its words say the same, so the lighter goes to the sum."""
    named: list[Reason] = []
    for reason in sorted(reasons, key=lambda one: (-one.weight, one.term)):
        parts = set(reason.term.strip('"').split())
        is_repeated = any(parts & set(other.term.strip('"').split()) for other in named)
        least = _LEAST_SHARE if len(named) < _ALWAYS_SOUGHT else _LEAST_FURTHER_SHARE
        if len(named) < NAMED and not is_repeated and reason.weight > least * total:
            named.append(reason)
    return tuple(named)
