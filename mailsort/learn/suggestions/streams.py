"""Split mail into streams for `suggest`. A stream is a mailing list, or one firm's routine mail.

A stream is recognised by its headers and its repeated wording. The language model, where there is
one, adds mail whose wording varies, takes out urgent mail, and says what kind of mail it is.
Personal mail to the user is never part of a stream.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, cast, get_args

import regex

from mailsort.errors import NoLanguageModel
from mailsort.learn import phrases, senders
from mailsort.learn.sent import Sent
from mailsort.learn.suggestions import routine
from mailsort.learn.urgency import is_urgent
from mailsort.mail.message import Message
from mailsort.mail.words import fold, words
from mailsort.verdict import Meaning

# The kinds of meaning/weights.py that firms send, and "list".
Genre = Literal["list", "orders", "bills", "travel", "offers", "newsletters", "social", "notices"]
Read = Callable[[Sequence[Message]], Mapping[str, Meaning]]  # of as many as it has time for

_LEAST = 4  # messages make a stream,
_LEAST_READ = 2  # or these many whose kind is known
_FIRMS_SHARE = 0.8  # of a sender's mail reads like a firm's, if their address does not tell
_FIRMS_ON_A_LIST = 3
_ANSWERS_ON_A_LIST = 0.2  # of its messages
_TRACKED_SHARE = 0.3  # of the mail of a bug tracker or a forum follows up on other mail
_OFFERS_SHARE = 0.3
_MOSTLY = 0.6
_TEMPLATE_WORDS = 10
_OPENING_CHARS = 600
_PRICE = regex.compile(r"\d ?[%％\p{Sc}]|[%\p{Sc}] ?\d")
_REPLY = re.compile(r"(?:\[.*?\] ?)?(?:re|aw|sv|fwd?|wg|tr|rv|ответ|回复|转发)(?:\[\d+\])? ?:")


@dataclass(frozen=True)
class Stream:
    genre: Genre
    mail: Sequence[Message]  # its routine, in the order that it was given
    list_id: str = ""  # of a list on which people write
    is_of_notices: bool = False  # that repeat themselves, as a bank's or a tracker's do


def find(mail: Sequence[Message], sent: Sent, own_address: str, read: Read) -> list[Stream]:
    """`mail` is newest first."""
    usable = [m for m in mail if not (m.spam or m.report or m.own or m.is_dropped)]
    streams = [one for one in _discussions(usable, own_address) if len(one.mail) >= _LEAST]
    on_a_list = {message.identity for stream in streams for message in stream.mail}
    rest = [m for m in usable if m.identity not in on_a_list and not _is_for_the_user(m, sent)]
    groups = _grouped(rest, lambda message: f"{source(message)} {bool(message.list_id)}")
    groups = [g for g in groups if len(g) >= _LEAST_READ and g[0].sender != own_address]
    readable = [_may_be_a_firms(group, sent) for group in groups]
    try:
        meanings = read([m for turn in zip_longest(*readable) for m in turn if m])
    except NoLanguageModel:
        return streams
    for group, its_readable in zip(groups, readable, strict=True):
        repeating = _repeating(group, sent)
        if stream := _with_meanings(repeating, its_readable, meanings):
            streams.append(stream)
    return streams


def source(message: Message) -> str:
    """A shop's ads and its receipts may come from one address, and are two streams."""
    return f"{senders.steady(message.sender)} {message.bulk}"


def _grouped(mail: Iterable[Message], key: Callable[[Message], str]) -> list[list[Message]]:
    groups = defaultdict(list)
    for message in mail:
        groups[key(message)].append(message)
    return list(groups.values())


def _share(mail: Sequence[Message], test: Callable[[Message], object]) -> float:
    return sum(bool(test(message)) for message in mail) / len(mail)


def _is_reply(message: Message) -> bool:
    return bool(message.thread or _REPLY.match(fold(message.subject)))


def _is_for_the_user(message: Message, sent: Sent) -> bool:
    """It answers them, or it may be a forgery that they should see."""
    if message.list_id:
        return False
    return bool(
        message.forged or sent.answered_ids(message) or sent.is_answered_by_subject(message)
    )


def _discussions(mail: Sequence[Message], own_address: str) -> list[Stream]:
    streams = []
    for group in _grouped((m for m in mail if m.list_id), lambda message: message.list_id):
        if _is_discussion(group):
            streams.append(Stream("list", group, group[0].list_id))
    # Some lists have no List-Id, and are known by the address that everyone writes to.
    unnamed = [m for m in mail if m.bulk and not m.list_id and m.recipients]
    unnamed = [message for message in unnamed if own_address not in message.recipients]
    written_to = Counter(address for message in unnamed for address in message.recipients)
    for group in _grouped(unnamed, lambda m: max(m.recipients, key=written_to.__getitem__)):
        writers = {message.sender for message in group if _is_reply(message)}
        if len(writers) >= _FIRMS_ON_A_LIST and _share(group, _is_reply) >= _ANSWERS_ON_A_LIST:
            address = max(group[0].recipients, key=written_to.__getitem__)
            streams.append(Stream("list", group, address.replace("@", ".")))
    return streams


def _is_discussion(group: Sequence[Message]) -> bool:
    """A list that hides its writers sends everything from its own address."""
    writers = {senders.steady(message.sender) for message in group}
    if len(set(map(senders.firm, writers))) >= _FIRMS_ON_A_LIST:
        return True
    is_from_itself = group[0].list_id.startswith(group[0].sender.partition("@")[0] + ".")
    return (len(writers) > 1 or is_from_itself) and _share(group, _is_reply) >= _ANSWERS_ON_A_LIST


def _may_be_a_firms(group: Sequence[Message], sent: Sent) -> list[Message]:
    first = group[0]
    who = senders.who(first.sender, first.sender_name)
    if who != "machine" and not first.list_id and _is_a_correspondent(first, sent):
        return []
    if who == "person" and not first.bulk:
        return []
    mail = [m for m in group if who == "machine" or m.automatic or not _is_reply(m)]
    return mail if senders.is_surely_a_firm(first) or len(mail) >= _LEAST else []


def _with_meanings(
    repeating: Stream | None, mail: Sequence[Message], meanings: Mapping[str, Meaning]
) -> Stream | None:
    """Mail that repeats itself must sound more urgent than other mail to be left out."""
    usual = {message.identity: message for message in repeating.mail} if repeating else {}
    routine_mail, votes = dict(usual), Counter[str]()
    for message in (message for message in mail if message.identity in meanings):
        meaning = meanings[message.identity]
        if is_urgent(meaning, "twin" if message.identity in usual else "usual"):
            routine_mail.pop(message.identity, None)
        else:
            routine_mail[message.identity] = message
            votes[meaning.kind] += 1
    of_firms = Counter({kind: n for kind, n in votes.items() if kind in get_args(Genre)})
    is_known = repeating or (mail and senders.is_surely_a_firm(mail[0]))
    if not of_firms or of_firms.total() < (0.5 if is_known else _FIRMS_SHARE) * votes.total():
        routine_mail = {identity: m for identity, m in routine_mail.items() if identity in usual}
        return repeating and replace(repeating, mail=list(routine_mail.values()))
    if len(routine_mail) < (_LEAST_READ if is_known else _LEAST):
        return None
    [(kind, agreeing)], kept = of_firms.most_common(1), list(routine_mail.values())
    genre = cast(Genre, kind) if agreeing >= _MOSTLY * of_firms.total() else _genre(kept)
    return Stream(genre, kept, "", bool(repeating and repeating.is_of_notices))


def _repeating(group: Sequence[Message], sent: Sent) -> Stream | None:
    """What can be told of one sender's mail with no language model."""
    first = group[0]
    who = senders.who(first.sender, first.sender_name)
    threads = Counter(id for message in group for id in {message.message_id, *message.thread})

    def follows_another(message: Message) -> bool:
        """Some newsletters give each issue a thread of its own."""
        is_alone = message.bulk and all(threads[id] == 1 for id in message.thread)
        return bool(_REPLY.match(fold(message.subject)) or (message.thread and not is_alone))

    tracked = [message for message in group if message.automatic and follows_another(message)]
    if who != "person" and len(tracked) >= _TRACKED_SHARE * len(group):
        mail = [message for message in group if message.automatic and _is_calm(message)]
        return Stream("notices", mail, is_of_notices=True) if len(mail) >= _LEAST else None
    fresh = [message for message in group if not follows_another(message)]
    if len(fresh) < _LEAST:
        return None
    if first.bulk:
        is_personal = who != "machine" and not first.list_id and _is_a_correspondent(first, sent)
        mail = [] if is_personal else routine.of_issues(fresh)
    elif who == "person":
        mail = []
    elif phrases.PUBLISHERS.are_in(senders.local_words(first.sender)):
        mail = routine.of_issues(fresh)
    else:
        mail = routine.of_notices(fresh)
        if who == "unknown" and not _is_by_a_program(mail, group, sent):
            mail = []
    if len(mail) < _LEAST:
        return None
    genre = _genre(mail)
    return Stream(genre, mail, is_of_notices=genre == "notices")


def _is_calm(message: Message) -> bool:
    return bool(message.thread) or not routine.sounds_urgent(message)


def _is_a_correspondent(message: Message, sent: Sent) -> bool:
    """One complaint to a firm does not make it one."""
    name, address = message.sender_name, message.sender
    return sent.writes_to(address) and not senders.is_a_firm(address, name)


def _is_by_a_program(notices: Sequence[Message], group: Sequence[Message], sent: Sent) -> bool:
    """Its address does not say so. People repeat themselves too, but not for long, or this much."""
    if len(notices) < max(_LEAST, _MOSTLY * len(group)):
        return False
    if _share(notices, lambda message: message.automatic) >= _MOSTLY:
        return True
    if _is_a_correspondent(group[0], sent):
        return False
    template = routine.template(notices)

    def is_mostly_template(message: Message) -> bool:
        text = [word for word in message.body.split() if not word.isdigit()]
        return sum(word in template for word in text) >= _MOSTLY * len(text)

    is_a_firm = senders.is_a_firm(group[0].sender, group[0].sender_name)
    is_templated = is_a_firm or _share(notices, is_mostly_template) >= _MOSTLY
    return len(template) >= _TEMPLATE_WORDS and is_templated


def _genre(mail: Sequence[Message]) -> Genre:
    local = senders.local_words(mail[0].sender)
    if _share(mail, lambda m: phrases.RECEIPTS.are_in(words(m.subject))) >= _MOSTLY:
        return "orders"
    if not (mail[0].bulk or phrases.PUBLISHERS.are_in(local)):
        return "notices"
    if _share(mail, _is_an_offer) >= _OFFERS_SHARE:
        return "offers"
    return "notices" if phrases.NOTIFIERS.are_in(local) else "newsletters"


def _is_an_offer(message: Message) -> bool:
    opening = f"{words(message.subject)} {message.fresh[:_OPENING_CHARS]}"
    return bool(_PRICE.search(message.subject)) or phrases.OFFERS.are_in(opening)
