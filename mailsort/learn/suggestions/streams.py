"""Find the streams in a pile of mail: lists, newsletters, ads, notifications and receipts.

A stream is told by its headers, and by how it repeats itself, so its language does not matter.
What a person wrote to the user is in none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from mailsort.learn.sent import Sent
from mailsort.learn.suggestions import routine, senders, vocabulary
from mailsort.mail.message import Message
from mailsort.mail.words import fold, words

Genre = Literal["list", "newsletter", "promotion", "receipt", "notification"]

_LEAST = 4  # messages make a stream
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


def find(mail: Sequence[Message], sent: Sent, own_address: str) -> list[Stream]:
    usable = [m for m in mail if not (m.spam or m.report or m.own or m.is_dropped)]
    streams = _discussions(usable, own_address)
    on_a_list = {message.identity for stream in streams for message in stream.mail}
    rest = [m for m in usable if m.identity not in on_a_list and not _is_for_the_user(m, sent)]
    for group in _grouped(rest, lambda message: f"{source(message)} {bool(message.list_id)}"):
        if len(group) >= _LEAST and group[0].sender != own_address:
            streams += _of_one_sender(group, sent)
    return [stream for stream in streams if len(stream.mail) >= _LEAST]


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


def _of_one_sender(group: Sequence[Message], sent: Sent) -> list[Stream]:
    first = group[0]
    who = senders.who(first.sender, first.sender_name)
    threads = Counter(id for message in group for id in {message.message_id, *message.thread})

    def follows_another(message: Message) -> bool:
        """Some newsletters give each issue a thread of its own."""
        is_alone = message.bulk and all(threads[id] == 1 for id in message.thread)
        return bool(_REPLY.match(fold(message.subject)) or (message.thread and not is_alone))

    tracked = [message for message in group if message.automatic and follows_another(message)]
    if who != "person" and len(tracked) >= _TRACKED_SHARE * len(group):
        return [Stream("notification", [m for m in group if m.automatic and _is_calm(m)])]
    fresh = [message for message in group if not follows_another(message)]
    if len(fresh) < _LEAST:
        return []
    if first.bulk:
        is_personal = who != "machine" and not first.list_id and _is_a_correspondent(first, sent)
        mail = [] if is_personal else routine.of_issues(fresh)
    elif who == "person":
        mail = []
    elif vocabulary.PUBLISHERS.are_in(senders.local_words(first.sender)):
        mail = routine.of_issues(fresh)
    else:
        mail = routine.of_notices(fresh)
        if who == "unknown" and not _is_by_a_program(mail, group, sent):
            mail = []
    return [Stream(_genre(mail), mail)] if mail else []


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
    if _share(mail, lambda m: vocabulary.RECEIPTS.are_in(words(m.subject))) >= _MOSTLY:
        return "receipt"
    if not (mail[0].bulk or vocabulary.PUBLISHERS.are_in(local)):
        return "notification"
    if _share(mail, _is_an_offer) >= _OFFERS_SHARE:
        return "promotion"
    return "notification" if vocabulary.NOTIFIERS.are_in(local) else "newsletter"


def _is_an_offer(message: Message) -> bool:
    opening = f"{words(message.subject)} {message.fresh[:_OPENING_CHARS]}"
    return bool(_PRICE.search(message.subject)) or vocabulary.OFFERS.are_in(opening)
