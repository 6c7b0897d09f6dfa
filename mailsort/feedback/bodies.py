"""Find the text that a user typed among the MIME parts of a command mail, ignoring attachments.

PGP and S/MIME signatures are unwrapped but not verified, since access.py has already authenticated
the mail.
"""

import re
from typing import NamedTuple

from asn1crypto import cms

from mailsort import limits
from mailsort.feedback import lines, quotations, signatures
from mailsort.mail import mime, recovery
from mailsort.mail.words import words

_NOT_TYPED = (
    "blockquote, .gmail_quote:not(:has(> blockquote)), .yahoo_quoted, .protonmail_quote,"
    " .moz-forward-container, #divRplyFwdMsg, #divRplyFwdMsg ~ *,"
    " .gmail_signature, .moz-signature, .protonmail_signature_block, #Signature, #_rc_sig,"
    " #ms-outlook-mobile-signature, #composer_signature"
)
_TYPED_SUBTYPES = ("plain", "html", "markdown", "x-markdown", "enriched")
_FLOWED_AT = 60
_CLEARSIGNED = re.compile(  # RFC 9580 §7
    r"^-----BEGIN PGP SIGNED MESSAGE-----\s*\n(?:(?:Hash|Charset): .*\n)*", re.M
)


class Body(NamedTuple):
    text: str = ""
    is_wrapped: bool = False  # whether the client may have broken long lines
    marked: frozenset[str] = frozenset()  # lines that are a quotation or a signature in its HTML


def own_lines(body: Body) -> tuple[list[str], bool]:
    """The lines that the user typed, with quotations left blank; and whether any was left out."""
    every = [lines.clean(line) for line in body.text[: limits.TEXT_CHARS].splitlines()]
    own = ["" if line in body.marked else line for line in quotations.own(every)]
    return own, own != every


def of(part: mime.Part) -> Body:
    body = _typed(part, may_have_a_name=True)
    text = "\n".join(body.text[: limits.TEXT_CHARS].splitlines())
    before, *signed = _CLEARSIGNED.split(text, maxsplit=1)
    if signed and not before.strip():  # further down, it is someone else's
        return body._replace(text=re.sub(r"(?m)^- (?=-|From )", "", signed[0]))
    return body


def _typed(part: mime.Part, may_have_a_name: bool) -> Body:
    if part.get_content_type() in ("application/pkcs7-mime", "application/x-pkcs7-mime"):
        return _signed(part) if may_have_a_name else Body()
    if _is_attached(part, may_have_a_name):
        return Body()
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        if part.get_content_subtype() == "alternative":
            return _best(mime.children(part))
        return _first(part)
    if part.get_content_maintype() != "text" or part.get_content_subtype() not in _TYPED_SUBTYPES:
        return Body()
    text = mime.content(part)
    if part.get_content_subtype() == "html":
        return Body(mime.html_text(text, _NOT_TYPED))
    if part.get_content_subtype() == "enriched":
        return Body(_without_formatting(text[: limits.TEXT_CHARS]))
    if (space := mime.soft_break(part)) is None:
        return Body(text, is_wrapped=True)
    return Body(_unflowed(text[: limits.TEXT_CHARS], space))


def _is_attached(part: mime.Part, may_have_a_name: bool) -> bool:
    is_named = bool(recovery.filename(part))
    return part.get_content_disposition() == "attachment" or (is_named and not may_have_a_name)


def _first(part: mime.Part) -> Body:
    """Text goes on after a picture in its midst. Any other later text was attached inline."""
    found, is_after_a_picture = Body(), False
    for index, child in enumerate(mime.children(part)):
        if not found.text.strip() or is_after_a_picture:
            is_the_body = index == 0 and child.get_content_disposition() == "inline"
            more = _typed(child, may_have_a_name=is_the_body)
            is_wrapped = found.is_wrapped or more.is_wrapped
            found = Body(f"{found.text}\n{more.text}", is_wrapped, found.marked | more.marked)
        is_after_a_picture = child.get_content_maintype() == "image"
    return found


def _best(alternatives: list[mime.Part]) -> Body:
    """The first that has text. Often only the HTML beside it marks a quotation or a signature."""
    found = (_typed(child, may_have_a_name=False) for child in alternatives)
    body = next((one for one in found if one.text.strip()), Body())
    inside = (part for child in alternatives[1:] for part in child.walk())
    page = next((part for part in inside if part.get_content_type() == "text/html"), None)
    if page is None:
        return body
    html = mime.content(page)
    whole, typed = (f" {words(mime.html_text(html, left_out))} " for left_out in ("", _NOT_TYPED))
    every = set(map(lines.clean, body.text[: limits.TEXT_CHARS].splitlines()))
    said = {line: f" {words(lines.bare(line))} " for line in every}
    marked = (line for line in every if said[line] in whole and said[line] not in typed)
    return body._replace(marked=frozenset(marked))


def _unflowed(text: str, space: str) -> str:
    """RFC 3676 §4. A space that someone left after a command does not swallow the next line."""
    joined = [""]
    for line in text.splitlines():
        line, so_far = line.removeprefix(" "), lines.clean(joined[-1])
        is_short = len(so_far) + len(line.partition(" ")[0]) < _FLOWED_AT
        if so_far and (
            ">" in (line[:1], so_far[:1])
            or quotations.is_divider(line)
            or signatures.names_a_device(line)
            or lines.names_a_folder(line)
            or (space and is_short and not lines.is_unfinished(so_far))
        ):
            joined.append("")
        flows = line.endswith(" ") and line != "-- "
        joined[-1] += line[:-1] + space if flows else line
        if not flows:
            joined.append("")
    return "\n".join(joined)


def _signed(part: mime.Part) -> Body:
    """The message inside an opaque S/MIME signature (RFC 8551 §3.5.2), as Outlook sends it."""
    try:
        signed = cms.ContentInfo.load(part.get_payload(decode=True))["content"]
        inner = mime.parse(signed["encap_content_info"]["content"].native)
    except (ValueError, TypeError, KeyError):  # it is damaged, or encrypted
        return Body()
    return _typed(inner, may_have_a_name=False)


def _without_formatting(enriched: str) -> str:
    """RFC 1896."""
    text = re.sub(r"(?is)<param>[^<]*</param>", "", enriched).replace("\r\n", "\n")
    text = re.split(r"(?i)<excerpt>", text)[0]
    text = re.sub(r"<(<)|</?[\w-]+>", r"\1", text)
    return re.sub(r"\n(\n*)", lambda breaks: breaks[1] or " ", text)
