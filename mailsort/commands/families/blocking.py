"""`block` and `unblock`. A block is an always rule for Junk, so a slip loses no mail."""

from msgspec.structs import replace

from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import belongs, keywords
from mailsort.commands.outcomes import Blocked, Outcome, RuleChanged, Unblocked
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Rule
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message


def block(context: Context, command: Command) -> Change:
    senders, names = _senders(context, command), context.ledger.folders.names()
    junk, is_there = _junk(context)
    rules = list(context.ledger.preferences.rules)
    said: list[Outcome] = [Blocked(senders, junk.name, is_new=not is_there)]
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
    line = f"block {', '.join(one.text for one in senders)}"
    has_domains = any(sender.text.startswith("@") for sender in senders)
    makes = None if is_there else junk
    return Change(said, preferences, makes=makes, line=line, is_no_slip=not has_domains)


def unblock(context: Context, command: Command) -> Change:
    senders, preferences = _senders(context, command), context.ledger.preferences
    junk, _ = _junk(context)
    blocks = {
        _as_blocked(rule.keywords[0]): rule
        for rule in preferences.rules
        if rule.always and rule.folder == junk.id and len(rule.keywords) == 1
    }
    for sender in senders:
        if sender not in blocks:
            wider = [one for one in blocks if one.field == "from" and _covers(one, sender)]
            why = f"The block is on all of {wider[0].text}." if wider else "It is not blocked."
            raise Refused(f"{sender.text}: {why}", *(f"unblock {one.text}" for one in wider))
    ended = [blocks[sender] for sender in senders]
    kept = tuple(rule for rule in preferences.rules if rule not in ended)
    line = f"unblock {', '.join(one.text for one in senders)}"
    return Change([Unblocked(senders, junk.name)], replace(preferences, rules=kept), line=line)


def _senders(context: Context, command: Command) -> tuple[Keyword, ...]:
    return command.keywords or (belongs.sender_of(context, command)[0],)


def _junk(context: Context) -> tuple[Folder, bool]:
    """The user's Junk folder, or the one to make for them; and whether it is there."""
    name = next(iter(context.config.folders.junk or ()), "Junk")
    known = context.ledger.folders.known()
    junks = [one for one in known if one.folder.kind == "junk" or one.folder.name == name]
    junks.sort(key=lambda k: (not k.present, k.folder.name.count("/"), k.folder.name != name))
    if junks:
        return junks[0].folder, junks[0].present
    return Folder(max(one.folder.id for one in known) + 1, name, "junk", since=context.now), False


def _as_blocked(sender: Keyword) -> Keyword:
    return sender if "@" in sender.text else Keyword(sender.field, f"@{sender.text}")


def _covers(wide: Keyword, narrow: Keyword) -> bool:
    return Searchable(Message("", sender=narrow.text)).has(wide)


def _is_an_exception(rule: Rule, blocked: Keyword) -> bool:
    """Whether an always rule names that sender, and outranks the block."""
    named = [one for one in rule.keywords if one.field == "from" and one.is_address]
    return any(_covers(blocked, _as_blocked(one)) for one in named)
