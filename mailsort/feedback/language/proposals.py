"""Parse `drop` and `rename`, which edit the folders that `suggest` has proposed."""

import difflib
import re
from collections.abc import Sequence

from mailsort.commands import holding
from mailsort.commands.command import DropProposals, RenameProposal
from mailsort.commands.context import Context
from mailsort.commands.refusals import Because, Refused
from mailsort.feedback.language.arguments import Form
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.mail.words import fold, normal

_BETWEEN_NAMES = re.compile(r" ?(?::|->|→|=>|=) ?| (?:to|as|into) ", re.I)
_OTHER_VERBS = {"drop": "drop", "without": "drop", "skip": "drop", "rename": "rename"}


def is_an_edit(verb: str, rest: str) -> bool:
    if verb == "suggest":
        return fold(rest.partition(" ")[0]) in _OTHER_VERBS
    return verb in ("drop", "rename")


def takes_nothing_or_an_edit(form: Form, rest: str) -> Typed:
    """`suggest drop Ads` is `drop Ads`."""
    word, _, names = rest.partition(" ")
    if verb := _OTHER_VERBS.get(fold(word)):
        return Typed(verb, names, text=names)
    if fold(rest).strip(".!? ") not in ("", "folders", "some folders", "please"):
        raise Mistake(f'suggest does not take "{rest}".', "suggest")
    return Typed(form.verb)


def takes_names(form: Form, rest: str) -> Typed:
    if not rest:
        raise form.mistake()
    return Typed(form.verb, rest, text=rest)


def drop(context: Context, typed: Typed) -> DropProposals:
    waiting, names = _waiting(context), [typed.text]
    if not _find(typed.text, waiting):
        names = re.split(r" ?[,;] ?(?:and )?| and ", typed.text, flags=re.I)
    return DropProposals(tuple(_one(name, waiting, "drop {}", sources=True) for name in names))


def rename(context: Context, typed: Typed) -> RenameProposal:
    waiting, text = _waiting(context), typed.text
    splits = [(text[: cut.start()], text[cut.end() :]) for cut in _BETWEEN_NAMES.finditer(text)]
    if not splits:
        raise Mistake(f"Write it like this: rename {waiting[0].folder}: New name")
    old, new = next((pair for pair in splits if _find(pair[0], waiting)), splits[0])
    return RenameProposal(_one(old, waiting, f"rename {{}}: {new}", sources=False), _bare(new))


def _waiting(context: Context) -> Sequence[Proposal]:
    if not (suggestions := list(holding.suggestions(context).values())):
        raise Refused(Because.NO_SUGGESTION)
    return suggestions[-1].proposals


def _bare(typed: str) -> str:
    return " ".join(normal(typed).strip("\"'“”„«»‘’.!, ").split())


def _find(typed: str, waiting: Sequence[Proposal], sources: bool = True) -> str:
    wanted = fold(_bare(typed))
    return next((name for name in _names(waiting, sources) if fold(name) == wanted), "")


def _names(waiting: Sequence[Proposal], sources: bool) -> list[str]:
    names = [one.folder for one in waiting]
    return names + [source.name for one in waiting for source in one.sources if sources]


def _one(typed: str, waiting: Sequence[Proposal], form: str, sources: bool) -> str:
    """`form` is the command, with {} where the name stands."""
    if name := _find(typed, waiting, sources):
        return name
    names = {fold(name): name for name in _names(waiting, sources)}
    close = difflib.get_close_matches(fold(_bare(typed)), names, 2)
    listed = ", ".join(one.folder for one in waiting)
    raise Mistake(
        f'Nothing is proposed as "{_bare(typed)}". The proposals are {listed}.',
        *(form.replace("{}", names[name], 1) for name in close),
    )
