"""`suggest`, and `drop` and `rename`, which edit its proposals while they wait for `confirm`."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from mailsort.commands import outcomes, proposing
from mailsort.commands.arguments import Form
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families.sweep import require_no_trial
from mailsort.commands.outcomes import Outcome
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.mail.words import fold, normal
from mailsort.state.ledger.messages import Memory

_BETWEEN_NAMES = re.compile(r" ?(?::|->|→|=>|=) ?| (?:to|as|into) ", re.I)
_OTHER_VERBS = {"drop": "drop", "without": "drop", "skip": "drop", "rename": "rename"}


def is_an_edit(verb: str, rest: str) -> bool:
    if verb == "suggest":
        return fold(rest.partition(" ")[0]) in _OTHER_VERBS
    return verb in ("drop", "rename")


def takes_nothing_or_an_edit(form: Form, rest: str) -> Command:
    """`suggest drop Ads` is `drop Ads`."""
    word, _, names = rest.partition(" ")
    if verb := _OTHER_VERBS.get(fold(word)):
        return Command(verb, names, text=names)
    if fold(rest).strip(".!? ") not in ("", "folders", "some folders", "please"):
        raise Refused(f'suggest does not take "{rest}".', "suggest")
    return Command(form.verb)


def takes_names(form: Form, rest: str) -> Command:
    if not rest:
        raise form.refusal()
    return Command(form.verb, rest, text=rest)


def suggest(context: Context, _: Command) -> Change | list[Outcome]:
    proposed = proposing.proposals(context)
    is_on_trial = context.account.on_trial
    in_inbox = len(context.ledger.messages.in_inbox())
    said = outcomes.Suggestion(
        proposing.shown(context, proposed),
        looked_at=min(in_inbox, proposing.MOST),
        in_inbox=in_inbox,
        is_on_trial=is_on_trial,
    )
    if is_on_trial or not proposed:
        return [said]
    return Change([said], proposals=proposed, hold="suggest")


def confirmed(context: Context, proposed: Sequence[Proposal]) -> Change:
    """Only what was shown moves. A folder may have been given an action since.

    Mail of the same streams that was archived stays where it is, and no longer speaks for INBOX.
    """
    require_no_trial(context)
    messages = context.ledger.messages
    put_away = [identity for one in proposed for identity in one.put_away]
    unlearned = [i for i in put_away if not any(one.by_user for one in messages.memory(i).labels)]
    return Change(
        memories=dict.fromkeys(unlearned, Memory(muted=True)),
        proposals=[replace(p, folder=proposing.folder_name(context, p.folder)) for p in proposed],
    )


def drop(context: Context, command: Command) -> list[Outcome]:
    waiting = _waiting(context)
    names = [command.text]
    if not _find(command.text, waiting):
        names = re.split(r" ?[,;] ?(?:and )?| and ", command.text, flags=re.I)
    dropped = {fold(_one(name, waiting, "drop {}", sources=True)) for name in names}

    def without(proposed: Sequence[Proposal]) -> list[Proposal]:
        kept = [
            replace(one, sources=tuple(s for s in one.sources if fold(s.name) not in dropped))
            for one in proposed
            if fold(one.folder) not in dropped
        ]
        return [one for one in kept if one.sources]

    return _edit(context, without)


def rename(context: Context, command: Command) -> list[Outcome]:
    """Two proposals that get one name are one folder."""
    waiting, text = _waiting(context), command.text
    splits = [(text[: cut.start()], text[cut.end() :]) for cut in _BETWEEN_NAMES.finditer(text)]
    if not splits:
        raise Refused(f"Write it like this: rename {waiting[0].folder}: New name")
    typed, wanted = next((pair for pair in splits if _find(pair[0], waiting)), splits[0])
    old = _one(typed, waiting, f"rename {{}}: {wanted}", sources=False)
    new = proposing.folder_name(context, _bare(wanted))

    def renamed(proposed: Sequence[Proposal]) -> list[Proposal]:
        merged: dict[str, Proposal] = {}
        for one in proposed:
            name = new if one.folder == old else one.folder
            earlier = merged.get(fold(name), Proposal(name, ()))
            merged[fold(name)] = replace(earlier, sources=earlier.sources + one.sources)
        return list(merged.values())

    return _edit(context, renamed)


def with_only_the_last_state(said: Sequence[Outcome]) -> list[Outcome]:
    """An edit need not list the proposals, if another edit or the confirmation follows."""
    kinds = (outcomes.SuggestionEdited, outcomes.FoldersFilled)
    states = [outcome for outcome in said if isinstance(outcome, kinds)]
    return [
        dataclasses.replace(outcome, is_superseded=outcome is not states[-1])
        if isinstance(outcome, outcomes.SuggestionEdited)
        else outcome
        for outcome in said
    ]


def _waiting(context: Context) -> Sequence[Proposal]:
    pending = context.ledger.requests.pending_suggestions(context.now)
    if not pending:
        raise Refused("No suggestion is waiting. Real folders are for your mail client.", "suggest")
    return pending[0][1].proposals


def _edit(context: Context, edit: Callable[[Sequence[Proposal]], list[Proposal]]) -> list[Outcome]:
    """Every code stays good, and none can confirm what the user has just edited away."""
    requests = context.ledger.requests
    pending = requests.pending_suggestions(context.now)
    for code, change in pending:
        if proposed := edit(change.proposals):
            requests.change_pending(code, replace(change, proposals=tuple(proposed)))
        else:
            requests.take_pending(code)
    code, newest = pending[0]
    return [outcomes.SuggestionEdited(proposing.shown(context, edit(newest.proposals)), code)]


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
    raise Refused(
        f'Nothing is proposed as "{_bare(typed)}". The proposals are {listed}.',
        *(form.replace("{}", names[name], 1) for name in close),
    )
