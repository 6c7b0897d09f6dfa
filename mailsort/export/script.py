"""Write the Sieve script (RFC 5228). Terms and names only ever stand in strings and comments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from mailsort import domains
from mailsort.export.matching import Tests
from mailsort.learn.preferences import Rule
from mailsort.learn.profiles.profile import Clause, Profile
from mailsort.mail.keyword import ANY_VALUE, Keyword
from mailsort.mail.wire import one_line
from mailsort.mail.words import written

_EXTENSIONS = "body fileinto variables relational comparator-i;ascii-numeric encoded-character"
_HEADERS = {
    "from": '"from"',
    "to": '["to", "cc", "delivered-to", "x-original-to"]',
    "list": '"list-id"',
}
_NUMBERS = ':comparator "i;ascii-numeric"'


def write(
    user: str,
    profile: Profile,
    rules: Sequence[Rule],
    names: dict[int, str],
    mailboxes: dict[int, tuple[str, ...]],
    tests: Tests,
    note: str,
) -> str:
    used = sorted({rule.folder for rule in rules} | {clause.folder for clause in profile.clauses})
    extensions = _EXTENSIONS.split()
    if any(len(mailboxes[folder]) > 1 for folder in used):
        extensions.append("mailbox")
    terms = [term for rule in rules for term in rule.keywords]
    terms += [term for clause in profile.clauses for term, _ in clause.terms]
    if any(term.is_in_a_header and term.text != ANY_VALUE for term in terms):
        extensions.append("regex")
    if profile.kind == "rules":
        by_profile = _first_fit(profile, names, tests)
    else:
        by_profile = _sums(profile, names, tests)
    lines = [
        *_comment(
            f"The {profile.kind} profile and the rules of {user}, from mailsort. It only files"
        ),
        *_comment("mail: forwarding and discarding are left out."),
        *_comment(note),
        f"require {_strings(extensions)};",
        'set "dollar" "$";',
        'if header :matches "subject" "*" { set "subject" " ${1} "; }',
        'set "folder" "";',
        *_rules(rules, names, tests),
        'if string :is "${folder}" "" {',
        *_indented(by_profile),
        "}",
        "",
        "# File it. Otherwise it stays in INBOX.",
    ]
    for folder in used:
        if names[folder] != "INBOX":
            chosen = f'string :is "${{folder}}" "{folder}"'
            lines.append(f"if allof ({chosen}, {_is_allowed(folder)}) {{")
            lines += _indented(_file_into(mailboxes[folder]))
            lines.append("}")
    return "\n".join(lines) + "\n"


def _is_allowed(folder: int) -> str:
    """The test that no never rule has matched for the folder."""
    return f'string :is "${{never{folder}}}" ""'


def _rules(rules: Sequence[Rule], names: dict[int, str], tests: Tests) -> Iterator[str]:
    """Every never rule, then the always rules, with the one that outranks the others last."""
    for rule in sorted(rules, key=lambda rule: (rule.always, len(rule.keywords))):
        conditions = [_test(term, tests) for term in rule.keywords]
        if rule.always:
            conditions.append(_is_allowed(rule.folder))
            then = f'set "folder" "{rule.folder}";'
        else:
            then = f'set "never{rule.folder}" "yes";'
        yield from ("", *_comment(rule.said(names[rule.folder])))
        yield f"if allof ({', '.join(conditions)}) {{ {then} }}"


def _first_fit(profile: Profile, names: dict[int, str], tests: Tests) -> Iterator[str]:
    yield "# The first rule that fits decides."
    for index, clause in enumerate(profile.clauses):
        terms = " & ".join(str(term) for term, _ in clause.terms)
        yield from _comment(f"{names[clause.folder]}: {terms}")
        conditions = ", ".join(_test(term, tests) for term, _ in clause.terms)
        opening = "elsif" if index else "if"
        yield f'{opening} allof ({conditions}) {{ set "folder" "{clause.folder}"; }}'


def _sums(profile: Profile, names: dict[int, str], tests: Tests) -> Iterator[str]:
    """Sieve cannot add or subtract. So a total is the length of a string, a negative term counts
    when it is absent, and every total starts high enough to stay above nothing."""

    def least(clause: Clause) -> int:
        return clause.bias + sum(min(weight, 0) for _, weight in clause.terms)

    zero = max(0, -min(map(least, profile.clauses), default=0))
    yield "# The folder with the longest tally wins. A tie stays in INBOX."
    yield f'set "best" "{zero}";'
    for clause in profile.clauses:
        yield from ("", *_comment(names[clause.folder]))
        start = "x" * (zero + least(clause))
        yield f'set "tally" "{start}";'
        for term, weight in clause.terms:
            yield from _comment(f"{weight:+d} {term}")
            test = _test(term, tests)
            if weight < 0:
                test = f"not {test}"
            marks = "x" * abs(weight)
            yield f'if {test} {{ set "tally" "${{tally}}{marks}"; }}'
        yield 'set :length "total" "${tally}";'
        yield f'if string :value "gt" {_NUMBERS} "${{total}}" "${{best}}" {{'
        yield f'    set "best" "${{total}}"; set "folder" "{clause.folder}";'
        yield '} elsif string :is "${total}" "${best}" { set "folder" ""; }'


def _test(term: Keyword, tests: Tests) -> str:
    if term in tests.keys:
        return _text_test(term, tests.keys[term])
    return _any_header_test(term) if term.is_in_a_header else _header_test(term)


def _text_test(term: Keyword, keys: Sequence[str]) -> str:
    spellings = []
    for key in keys:
        # With either line end. A line feed at the start of a key matches both as it is.
        with_crlf = key[0] + key[1:].replace("\n", "\r\n")
        spellings += [key, with_crlf]
    listed = _strings(list(dict.fromkeys(spellings)))
    in_subject = f'string :comparator "i;ascii-casemap" :contains "${{subject}}" {listed}'
    if term.field == "subject":
        return in_subject
    return f"anyof ({in_subject}, body :text :contains {listed})"


def _header_test(term: Keyword) -> str:
    headers = _HEADERS[term.field]
    if not term.is_address:
        return f"header :contains {headers} {_string(written(term.text))}"
    spellings = [re.sub(r"[\\*?]", r"\\\g<0>", one) for one in domains.spellings(term.text)]
    patterns = [pattern for one in spellings for pattern in _patterns(term.field, one)]
    if term.field == "list":
        return f"header :matches {headers} {_strings(patterns)}"
    test = f"address :matches {headers} {_strings(patterns)}"
    if term.field != "to":
        return test
    traces = _strings([f"*for <{pattern}>*" for pattern in patterns])
    return f'anyof ({test}, header :matches "received" {traces})'


def _patterns(field: str, address: str) -> list[str]:
    local, _, domain = address.rpartition("@")
    if field == "list":
        whole = f"{local}@{domain}" if local else domain
        return [whole, f"*<{whole}>*", f"*.{whole}>*"]
    return [f"{local}@{domain or '*'}"] if local else [f"*@{domain}", f"*@*.{domain}"]


def _any_header_test(term: Keyword) -> str:
    """Whole words, a whole address, or a domain with its subdomains, as mailsort matches them."""
    if term.text == ANY_VALUE:
        return f"exists {_string(term.field)}"
    local, _, domain = term.text.rpartition("@")
    before, after = "(^|[^a-z0-9])", "([^a-z0-9]|$)"
    pattern = "[^a-z0-9]+".join(map(_literal, written(term.text).split(" ")))
    if term.is_address:
        before = "(^|[^a-z0-9_.+%-])" if local else "(^|[^a-z0-9_-])"
        after = "[.]?([^a-z0-9_.@-]|$)" if domain else ""
        spellings = (_literal(one.removeprefix("@")) for one in domains.spellings(term.text))
        pattern = f"({'|'.join(spellings)})"
    return f"header :regex {_string(term.field)} {_string(before + pattern + after)}"


def _literal(text: str) -> str:
    """As a POSIX extended expression. Sieve folds the case of ASCII letters only."""
    escaped = re.sub(r"[\\.\[(){*+?|^$]", r"\\\g<0>", text)
    return "".join(c if c.isascii() or c == c.upper() else f"({c}|{c.upper()})" for c in escaped)


def _file_into(spellings: tuple[str, ...]) -> list[str]:
    filing = f"fileinto {_string(spellings[0])};"
    if len(spellings) == 1:
        return [filing]
    dotted = _string(spellings[1])
    return [f"if mailboxexists {dotted} {{ fileinto {dotted}; }}", f"else {{ {filing} }}"]


def _string(text: str) -> str:
    """Escapes what RFC 5228 §2.4.2 and RFC 5229 §3 would otherwise read."""
    text = re.sub(r'[\\"]', r"\\\g<0>", text).replace("${", "${dollar}{")
    for control in "\r\n\t":
        text = text.replace(control, f"${{hex:{ord(control):02X}}}")
    return f'"{text}"'


def _strings(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_string, texts))}]"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap(one_line(text), 96)]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}".rstrip() for line in lines]
