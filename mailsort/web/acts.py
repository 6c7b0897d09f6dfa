"""Preview a change, or make it. The policy in `commands/` says which changes wait for a yes."""

import time
from collections.abc import Sequence

from starlette.responses import RedirectResponse, Response

from mailsort import sync
from mailsort.commands import command as commands
from mailsort.commands import holding, outcomes, policy, results
from mailsort.commands.command import Changing, Command
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Outcome
from mailsort.commands.refusals import Refused
from mailsort.commands.session import Session
from mailsort.feedback import held_lines
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.parsing import parse
from mailsort.feedback.language.refusals import as_mistake
from mailsort.feedback.language.resolving import resolve
from mailsort.feedback.language.typed import Mistake
from mailsort.feedback.replies.wording import page_of
from mailsort.sync.account import Account
from mailsort.training import publish
from mailsort.web import forms
from mailsort.web.visit import Visit

_LOCK_SECONDS = 20
_SCREEN_OF = {
    commands.ShowRecent: "/moved",
    commands.ShowFolders: "/folders",
    commands.ShowStatus: "/settings",
    commands.ShowHistory: "/settings",
    commands.ShowPageLink: "/",
}


def preview(visit: Visit) -> Response:
    [command, *_] = forms.commands_of(visit.form)
    if not isinstance(command, Changing):
        raise Mistake("That cannot be tried.")
    tried = commands.Try(command, forms.profile_kind(forms.text(visit.form, "under")))
    fields = [pair for pair in visit.form.multi_items() if pair[0] != "key"]
    return _shown(visit, visit.read(tried), fields)


def from_a_reply(visit: Visit) -> Response:
    """A button in a reply opens its act, ready to confirm. Fetching it changes nothing."""
    line = visit.request.query_params.get("do", "")
    with visit.site.contexts.used(visit.account) as context:
        command = _meant(context, line)
        held = holding.get(context, command.code) if isinstance(command, commands.Confirm) else []
    if path := _screen_for(command):
        return RedirectResponse(visit.site.web.base + path, 303)
    assert command
    if isinstance(command, commands.Report):
        return _shown(visit, visit.read(command), [])
    command = command.command if isinstance(command, commands.Try) else command
    changes = [command] if isinstance(command, Changing) else [one.command for one in held]
    said = [outcome for one in changes for outcome in visit.read(commands.Try(one))]
    return _shown(visit, said, [("act", "line"), ("line", line)], line)


def _screen_for(command: Command | None) -> str | None:
    if isinstance(command, commands.Why):
        return f"/message/{command.message}?folder={command.folder}"
    if isinstance(command, commands.ShowKeywords):
        return f"/folders/{command.folder}" if command.folder else "/folders"
    if isinstance(command, commands.ShowProfile):
        return f"/profile?kind={command.kind or ''}"
    if isinstance(command, commands.ShowRecent) and command.folder:  # /moved has all folders' mail
        return "/" if command == commands.ShowRecent(1) else None
    return _SCREEN_OF.get(type(command)) if command else "/"


def _meant(context: Context, line: str) -> Command | None:
    """None for `help`."""
    typed = parse(line, context.ledger.folders.present())
    return None if typed.verb == "help" else resolve(Asking(context), typed).command


def do(visit: Visit) -> Response:
    site, user = visit.site, visit.account.user
    is_a_line = forms.text(visit.form, "act") == "line"
    wanted = [] if is_a_line else forms.commands_of(visit.form)
    with sync.synced(site.config, user, time.time(), _LOCK_SECONDS) as account:
        ledger, before = account.ledger, account.ledger.preferences
        if ledger.secret != visit.account.ledger.secret:
            raise Mistake("You are no longer signed in.")
        with site.contexts.used(account) as context, ledger.transaction():
            held_lines.convert(context)
            if is_a_line and (command := _meant(context, forms.text(visit.form, "line"))):
                wanted = [command.command if isinstance(command, commands.Try) else command]
            said, refusals = _run(context, wanted)
        sync.finish_moves(account)
        said = results.current(ledger, said)
        if ledger.preferences != before or ledger.secret != visit.account.ledger.secret:
            publish(ledger, site.config, user)  # before the user is told that it holds
        answer = _told(visit, account, said, refusals)
    site.wake(user.address)
    return answer


def _run(context: Context, wanted: Sequence[Command]) -> tuple[list[Outcome], list[str]]:
    """Of several messages, one that cannot be filed stops no other."""
    session, said, refusals = Session(context, policy.PAGE, is_brief=True), list[Outcome](), []
    for command in wanted:
        try:
            said += session.run(command)
        except Refused as refused:
            if not isinstance(command, commands.Belongs) or len(wanted) == 1:
                raise
            refusals.append(str(as_mistake(refused.refusal, context.ledger.folders.names())))
    return [*said, *session.closing()], refusals


def _told(visit: Visit, account: Account, said: list[Outcome], refusals: list[str]) -> Response:
    if any(isinstance(one, outcomes.NotMade | outcomes.Suggestion) for one in said):
        return _shown(visit, said, [])
    filed = [one for one in said if isinstance(one, outcomes.Belongs)]
    stuck = [
        act
        for one in said
        if isinstance(one, outcomes.Moves)
        for act in one.acts
        if act.state != "done"
    ]
    unsaid = (outcomes.CanUndo, outcomes.Confirmed, outcomes.SuggestionEdited)
    words = page_of(
        [one for one in said if not isinstance(one, unsaid)], account.ledger.folders.names()
    )
    return visit.show(
        "done",
        filed=[] if stuck else filed,
        words=words,
        refusals=refusals,
        undo=next((one for one in said if isinstance(one, outcomes.CanUndo)), None),
    )


def _shown(
    visit: Visit, said: Sequence[Outcome], fields: Sequence[tuple[str, object]], line: str = ""
) -> Response:
    """What a change would do, with the button that makes it. `fields` are that button's."""
    unmade = [one for one in said if isinstance(one, outcomes.NotMade)]
    held = unmade[-1] if unmade else None
    would = [outcome for one in unmade for outcome in one.would] if unmade else said
    if held and held.code:
        fields = [("act", "confirm"), ("code", held.code)]
    suggestion = next((one for one in would if isinstance(one, outcomes.Suggestion)), None)
    if suggestion and (not line or not suggestion.proposals):
        return visit.show("suggestion", suggestion=suggestion, code=held.code if held else "")
    rest = [one for one in would if not isinstance(one, outcomes.Panel)]
    return visit.show(
        "preview",
        words=page_of(rest, visit.account.ledger.folders.names(), is_preview=bool(fields)),
        panel=next((one for one in would if isinstance(one, outcomes.Panel)), None),
        is_overruled=any(
            state.weighed and state.weighed.is_overruled
            for one in would
            if isinstance(one, outcomes.KeywordsChanged)
            for state in one.keywords
        ),
        hold=held.hold if held else None,
        fields=fields if held or not would else [],
        line=line,
    )
