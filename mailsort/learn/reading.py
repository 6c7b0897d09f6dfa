"""Pick filed mail for the language model to read, and sum up its findings for the filter.

They say which examples are not urgent, which folders are meant for urgent mail, and where each kind
of mail is kept.

The language model is slow, so it reads only a sample: a few messages of each firm, and of each
folder that forwards. Mail that it has already read for a verdict counts too.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from mailsort.learn import phrases, senders
from mailsort.learn.examples import INBOX, Example
from mailsort.learn.filter import Folder, Read
from mailsort.learn.preferences import Preferences
from mailsort.learn.urgency import is_urgent
from mailsort.mail.message import Message
from mailsort.mail.words import words
from mailsort.meaning.weights import NEEDS
from mailsort.verdict import Meaning

_MOST, _MOST_OF_A_SENDER = 100, 5  # in the sample; 100 take about 2 s
_PLACED_KINDS = ("orders", "bills", "travel", "offers", "newsletters", "social")
_SHARE_OF_A_KIND = 0.7  # of its senders, in the folder that takes a new one's mail
_LEAST_SENDERS = 2

MessageOf = Callable[[str], Message]


def sample(examples: Sequence[Example], message_of: MessageOf, said: Preferences) -> list[Message]:
    """The newest of each sender first. `examples` are oldest first."""
    forwarding = {action.folder for action in said.actions if action.address}
    wanted = [
        list(enumerate(group[:_MOST_OF_A_SENDER]))
        for (_, folder), group in _by_sender(examples).items()
        if folder in forwarding or _is_a_firms(message_of(group[0].identity))
    ]
    in_turns = sorted((pair for pairs in wanted for pair in pairs), key=lambda pair: pair[0])
    mail = (message_of(example.identity) for _, example in in_turns[:_MOST])
    return [message for message in mail if not message.is_dropped]


def summed_up(
    examples: Sequence[Example],
    meanings: Mapping[str, Meaning],
    message_of: MessageOf,
    folders: Sequence[Folder],
    said: Preferences,
) -> Read:
    read = [example for example in examples if example.identity in meanings]
    routine = {e.identity for e in read if not is_urgent(meanings[e.identity], "usual")}
    with_action = {action.folder for action in said.actions}
    plain = {f.id for f in folders if f.kind == "plain" and f.id not in with_action - {INBOX}}
    places = _places_of_kinds([e for e in read if e.identity in routine], meanings, message_of)
    needs = {folder.id: _needs_filed(folder, read, meanings, said) for folder in folders}
    return Read(
        routine=tuple(row for row, example in enumerate(examples) if example.identity in routine),
        needs_filed={id: its for id, its in needs.items() if its},
        folder_of_kind={kind: folder for kind, folder in places.items() if folder in plain},
    )


def _by_sender(examples: Sequence[Example]) -> dict[tuple[str, int], list[Example]]:
    """By sender and folder, newest first."""
    groups = defaultdict(list)
    for example in reversed(examples):
        groups[example.sender, example.folder].append(example)
    return groups


def _is_a_firms(message: Message) -> bool:
    return not message.thread and senders.is_surely_a_firm(message)


def _needs_filed(
    folder: Folder, read: Sequence[Example], meanings: Mapping[str, Meaning], said: Preferences
) -> tuple[str, ...]:
    """The urgent mail that a folder is kept for: by its name, or since it sends such mail on."""
    action = said.action(folder.id)
    if action and not action.address:
        return ()
    name = words(folder.name.rpartition("/")[2]).split()
    telling = [word for word in name if word.isalpha() and not phrases.ANY_MAIL.are_in(word)]
    if phrases.FOR_URGENT_MAIL.are_all_of(" ".join(telling)):
        return NEEDS
    own = [meanings[e.identity] for e in read if e.folder == folder.id] if action else []
    urgent = [meaning.need for meaning in own if is_urgent(meaning, "usual")]
    if 2 * len(urgent) <= len(own):
        return ()
    # Whoever gets the failed payments must not get a sign-in code too.
    return tuple(need for need in NEEDS if need != "code" or need in urgent)


def _places_of_kinds(
    examples: Sequence[Example], meanings: Mapping[str, Meaning], message_of: MessageOf
) -> dict[str, int]:
    """Each firm has one say, for the kind and the folder of most of its mail."""
    by_sender, says = defaultdict(list), defaultdict[str, Counter[int]](Counter)
    for example in examples:
        by_sender[example.sender].append(example)
    for group in by_sender.values():
        if _is_a_firms(message_of(group[-1].identity)):
            [(kind, _)] = Counter(meanings[e.identity].kind for e in group).most_common(1)
            [(folder, _)] = Counter(example.folder for example in group).most_common(1)
            says[kind][folder] += 1
    places = {}
    for kind in says.keys() & _PLACED_KINDS:
        [(folder, firms)] = says[kind].most_common(1)
        if firms >= max(_LEAST_SENDERS, _SHARE_OF_A_KIND * says[kind].total()):
            places[kind] = folder
    return dict(sorted(places.items()))
