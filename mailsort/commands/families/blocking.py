"""`block` and `unblock` add and remove an `always` rule that files a sender's mail in Junk.

So blocking the wrong sender loses no mail.
"""

from msgspec.structs import replace

from mailsort.commands.change import Change
from mailsort.commands.command import Block, Unblock
from mailsort.commands.context import Context
from mailsort.commands.families import keywords
from mailsort.commands.outcomes import Blocked, Effect, RuleChanged, Unblocked
from mailsort.commands.refusals import NotBlocked, Refused
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Rule
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message


def block(context: Context, command: Block) -> Change:
    senders, names = command.senders, context.ledger.folders.names()
    junk, is_there = _junk(context)
    rules = list(context.ledger.preferences.rules)
    said: list[Effect] = [Blocked(senders, junk.name, is_new=not is_there)]
    for sender in senders:
        rule = Rule(junk.id, True, (sender,))
        for other in [other for other in rules if other.always or other.folder == junk.id]:
            if other.keywords == rule.keywords:
                rules.remove(other)
                if other != rule:
                    said.append(RuleChanged("replaced", other, names[other.folder]))
            elif other.folder != junk.id and _is_an_exception(other, sender):
                said.append(RuleChanged("wins", other, names[other.folder]))
        # The newest rule wins a tie. A domain's block must leave its own addresses' rules alone.
        rules.insert(0 if sender.text.startswith("@") else len(rules), rule)
    preferences = keywords.within_the_cap(replace(context.ledger.preferences, rules=tuple(rules)))
    return Change(command, said, preferences, makes=None if is_there else junk)


def unblock(context: Context, command: Unblock) -> Change:
    senders, preferences = command.senders, context.ledger.preferences
    junk, _ = _junk(context)
    blocks = {
        _as_blocked(rule.keywords[0]): rule
        for rule in preferences.rules
        if rule.always and rule.folder == junk.id and len(rule.keywords) == 1
    }
    for sender in senders:
        if sender not in blocks:
            wider = [one for one in blocks if one.field == "from" and _covers(one, sender)]
            raise Refused(NotBlocked(sender, wider))
    ended = [blocks[sender] for sender in senders]
    kept = tuple(rule for rule in preferences.rules if rule not in ended)
    return Change(command, [Unblocked(senders, junk.name)], replace(preferences, rules=kept))


def _junk(context: Context) -> tuple[Folder, bool]:
    """The user's Junk folder, or the one to make for them; and whether it is there."""
    name = next(iter(context.config.folders.junk or ()), "Junk")
    known = context.ledger.folders.known()
    junks = [one for one in known if one.folder.kind == "junk" or one.folder.name == name]
    junks.sort(key=lambda k: (not k.present, k.folder.name.count("/"), k.folder.name != name))
    if junks:
        folder = junks[0].folder
        return (folder, True) if junks[0].present else (replace(folder, since=0.0), False)
    return Folder(max(one.folder.id for one in known) + 1, name, "junk"), False


def _as_blocked(sender: Keyword) -> Keyword:
    return sender if "@" in sender.text else Keyword(sender.field, f"@{sender.text}")


def _covers(wide: Keyword, narrow: Keyword) -> bool:
    return Searchable(Message("", sender=narrow.text)).has(wide)


def _is_an_exception(rule: Rule, blocked: Keyword) -> bool:
    """Whether an always rule names that sender, and outranks the block."""
    named = [one for one in rule.keywords if one.field == "from" and one.is_address]
    return any(_covers(blocked, _as_blocked(one)) for one in named)
