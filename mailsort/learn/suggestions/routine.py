"""Pick out the routine messages of one sender, such as newsletter issues or statements.

A sign-in code or a recall that was filed with a shop's ads would teach the filter to hide the next.
So a doubtful message does not count as routine, and stays in INBOX.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from mailsort.learn import novelty, phrases
from mailsort.learn.examples import INBOX, Example, Origin
from mailsort.learn.fit import fit
from mailsort.learn.model import INBOX_POSITION, weigh
from mailsort.learn.usual import is_usual
from mailsort.mail.message import Message
from mailsort.mail.terms import extract
from mailsort.mail.words import words

_RECURS = 3  # times, and
_RECURS_SHARE = 0.05  # of the sender's mail
_FRAME_SHARE = 0.4  # of a subject's words recur, or
_FRAME_WORDS = 3
_OPENING_WORDS = 60
_CODE_DIGITS = range(5, 9)
_COMPARED = 80  # messages at a time, since senders change their templates over the years


def of_notices(mail: Sequence[Message]) -> list[Message]:
    """Statements, receipts and the like: each of a kind that comes again and again."""
    least, subjects = _least(mail), [_subject_words(message) for message in mail]
    holders = Counter(word for subject in subjects for word in subject)
    kinds: dict[frozenset[str], list[Message]] = defaultdict(list)
    for message, subject in zip(mail, subjects, strict=True):
        frame = frozenset(word for word in subject if holders[word] >= least)
        if frame and len(frame) >= min(_FRAME_WORDS, _FRAME_SHARE * len(subject)):
            kinds[frame].append(message)
    recurring = [kind for kind in kinds.values() if len(kind) >= least and not _are_codes(kind)]
    chosen = {message.identity for kind in recurring for message in kind}
    footer = template(mail)
    return of_issues([m for m in mail if m.identity in chosen and not _opens_urgently(m, footer)])


def of_issues(mail: Sequence[Message]) -> list[Message]:
    """Newsletters and ads, which say something else each time, but in the same way."""
    calm = [message for message in mail if not sounds_urgent(message)]
    parts = max(len(calm) // _COMPARED, 1)
    cuts = [len(calm) * part // parts for part in range(parts + 1)]
    return [m for part in range(parts) for m in _usual(calm[cuts[part] : cuts[part + 1]])]


def sounds_urgent(message: Message) -> bool:
    return phrases.URGENT.are_in(words(message.subject))


def template(mail: Sequence[Message]) -> set[str]:
    """The words that nearly all of it has."""
    holders = Counter(word for message in mail for word in set(message.body.split()))
    return set(compress(holders, is_usual(np.array(list(holders.values())), len(mail))))


def _least(mail: Sequence[Message]) -> float:
    return max(_RECURS, _RECURS_SHARE * len(mail))


def _subject_words(message: Message) -> frozenset[str]:
    return frozenset(w for w in words(message.subject).split() if not any(map(str.isdigit, w)))


def _opens_urgently(message: Message, footer: set[str]) -> bool:
    """A bank's footer speaks of passwords and fraud in every message, so that does not count."""
    opening = message.fresh.split()[:_OPENING_WORDS]
    own = [word for word in opening if word not in footer]
    return phrases.URGENT.are_in(" ".join(own))


def _are_codes(kind: Sequence[Message]) -> bool:
    """In any language: they differ in one long number, and in nothing else."""
    texts = [set(f"{words(message.subject)} {message.body}".split()) for message in kind]
    shared = set.intersection(*texts)
    codes = 0
    for text in texts:
        own = text - shared
        codes += len(own) == 1 and all(w.isdigit() and len(w) in _CODE_DIGITS for w in own)
    is_of_receipts = phrases.RECEIPTS.are_in(words(kind[0].subject))
    return 2 * codes > len(kind) and not is_of_receipts


def _usual(mail: Sequence[Message]) -> list[Message]:
    """Those that the filter would not hold back as new, had it learned only the others.

    A notice that was sent twice would vouch for itself, so its first copy stands for both.
    """
    subjects = [_subject_words(message) for message in mail]
    times, least = Counter(subjects), _least(mail)
    stand_ins = [
        subjects.index(subject) if times[subject] < least else index
        for index, subject in enumerate(subjects)
    ]
    judged = sorted(set(stand_ins))
    terms = [extract(mail[index])[0] for index in judged]
    examples = [Example(0, Origin.FOUND, mail[i].identity, INBOX, mail[i].sender) for i in judged]
    model, new = fit({INBOX: "INBOX"}, examples, terms), set()
    for row, index in enumerate(judged):
        evidence = weigh(model, terms[row], left_out=row)
        if novelty.standing(model, evidence, mail[index], INBOX_POSITION) == "new":
            new.add(index)
    return [message for message, index in zip(mail, stand_ins, strict=True) if index not in new]
