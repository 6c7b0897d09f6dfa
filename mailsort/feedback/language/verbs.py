"""List every verb of the command language, with its usage, its argument parser and its help.

A new verb needs a row here, and a case in resolving.py and spelling.py.
"""

from dataclasses import dataclass

from mailsort.feedback.language import arguments as takes
from mailsort.feedback.language import proposals


@dataclass(frozen=True)
class Verb:
    usage: str  # starts with the verb
    arguments: takes.Arguments
    help: str = ""  # empty where another verb's help covers it
    most_words: int | None = None  # with more after it, the line is prose that starts alike

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]


_FEW = 3  # one word is right; a few more get advice
_KINDS = ("prototype", "linear", "rules")

_FOLDER = 5  # words in a folder's name; a longer one goes in quotes

# The five commands that most people need. `help` leads with them.
FIRST = ("recent", "belongs", "always", "why", "undo")

# These need not write to the ledger, so `tell` answers them beside another writer.
REPORTS = (
    "recent",
    "why",
    "history",
    "keywords",
    "folders",
    "status",
    "profile",
    "help",
    "try",
    "find",
    "page",
)

_ROWS = (
    Verb(
        "recent",
        takes.any_folder,
        "See what was moved lately, and put any of it right with one tap.",
        most_words=_FOLDER,
    ),
    Verb(
        "belongs Folder: words of the subject",
        takes.folder_and_subject,
        "Move that message there, and learn from it. Or forward it with belongs Folder.",
    ),
    Verb(
        'add Folder: word, "a phrase", from:someone@example.net',
        takes.keywords_with_any_weights,
        "Mail with these keywords leans to that folder. Also subject:, to:, list: and any header.",
    ),
    Verb(
        "weight Folder: word = 1.5",
        takes.keywords_with_weights,
        'Set how much it counts: from 0 to 2, or from "a bit" to "a lot".',
    ),
    Verb(
        "more Folder: word",
        takes.keywords,
        "One step up. less is one step down.",
    ),
    Verb("less Folder: word", takes.keywords),
    Verb(
        "remove Folder: word",
        takes.keywords,
        "It no longer counts for that folder, whether learned, added or in a rule.",
    ),
    Verb(
        "always Folder: from:someone@example.net",
        takes.rule,
        "A hard rule; never is its opposite. Or forward a message with always Folder.",
    ),
    Verb("never Folder: word", takes.rule),
    Verb(
        "block someone@example.net",
        takes.senders,
        "Mail from that address or domain goes to Junk. unblock ends it.",
    ),
    Verb("unblock someone@example.net", takes.senders),
    Verb(
        "try add Folder: word",
        takes.anything,
        "See what any change would do, without making it.",
    ),
    Verb(
        "undo",
        takes.steps,
        "Take back the last drag or command. history lists them.",
        most_words=_FEW,
    ),
    Verb("history", takes.steps, most_words=_FEW),
    Verb("confirm CODE", takes.code, most_words=_FEW),
    Verb("cancel CODE", takes.code, most_words=1),
    Verb(
        "why words of the subject",
        takes.subject_after_any_folder,
        "Explain a message. You can also forward it with why. forget unlearns it.",
    ),
    Verb(
        "find words of the sender or subject",
        takes.words_to_find,
        "List that mail, with where each message went and why.",
        most_words=_FOLDER,
    ),
    Verb("page", takes.nothing, "Get a link to your page, where one tap files.", most_words=0),
    Verb("forget words of the subject", takes.subject),
    Verb(
        "keywords Folder",
        takes.any_folder,
        "List what counts for a folder. folders and status give an overview.",
    ),
    Verb("folders", takes.nothing, most_words=_FEW),
    Verb("status", takes.nothing, most_words=_FEW),
    Verb("help", takes.anything, most_words=_FEW),
    Verb(
        "sweep",
        takes.any_folder,
        "File what is in INBOX now, after a preview. sweep Folder fills only that one.",
        most_words=_FOLDER,
    ),
    Verb(
        "tidy after 2 days",
        takes.delay,
        "File mail that you have read and left in INBOX, unless it is flagged. tidy off ends it.",
        most_words=_FOLDER,
    ),
    Verb(
        "caution high",
        takes.choice("low", "normal", "high"),
        "Move less mail, and make fewer mistakes. Also low and normal.",
        most_words=1,
    ),
    Verb(
        "suggest",
        proposals.takes_nothing_or_an_edit,
        "Propose folders for what piles up in INBOX. drop and rename edit the proposals.",
    ),
    Verb("drop Proposal", proposals.takes_names),
    Verb("rename Proposal: New name", proposals.takes_names),
    Verb(
        "forward Folder: me@example.com",
        takes.folder_and_address,
        "Also send that folder's new mail on.",
    ),
    Verb(
        "discard Folder",
        takes.folder,
        "Put that folder's new mail in Trash. keep ends either.",
    ),
    Verb("keep Folder", takes.folder),
    Verb(
        "junk on",
        takes.choice("on", "off"),
        "With no spam filter: let mailsort file whatever looks like your Junk. junk off ends it.",
        most_words=1,
    ),
    Verb(
        "profile prototype",
        takes.choice("", *_KINDS),
        "Read your filter as a short prototype, linear model or rules.",
        most_words=_FEW,
    ),
    Verb(
        "use prototype",
        takes.choice(*_KINDS, "default"),
        "Let that profile decide. use default goes back.",
        most_words=_FEW,
    ),
    Verb(
        "digest weekly",
        takes.choice("daily", "weekly", "unread", "off", "now"),
        "Get a summary daily, weekly or now; or only of filed mail left unread; or off.",
        most_words=_FEW,
    ),
    Verb(
        "pause",
        takes.any_folder,
        "Leave all new mail in INBOX until you send resume. pause Folder leaves only its mail.",
        most_words=_FOLDER,
    ),
    Verb("resume", takes.any_folder, most_words=_FOLDER),
    Verb(
        "start",
        takes.nothing,
        "End your trial and have your mail sorted, if the admin allows that.",
        most_words=0,
    ),
    Verb(
        "new address",
        takes.choice("address"),
        "Replace your secret address for commands.",
    ),
)

VERBS = {verb.name: verb for verb in _ROWS}
