"""Words in any script, with case and Unicode form folded.

In scripts written without spaces each character is a word, so a word pair is a bigram and a
keyword is a phrase, and no dictionary is needed.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import regex

_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_SPACELESS}]]+|[\p{{L}}\p{{N}}]\p{{M}}*", regex.V1
)
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")
_TOO_MANY_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_NEEDLESS_SPACE = regex.compile(rf"(?<=[{_SPACELESS}]) (?=[{_SPACELESS}])")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return normal(text).casefold()


def normal(text: str) -> str:
    """Normalising takes time by the square of a run of marks, so runs are cut (UAX #15 §13)."""
    return unicodedata.normalize("NFKC", _TOO_MANY_MARKS.sub(r"\1", _INVISIBLE.sub("", text)))


def words(text: str) -> str:
    """The folded words of a text, with one space between them."""
    folded = fold(text)
    if folded.isascii():
        return b" ".join(folded.encode().translate(_ONLY_WORDS).split()).decode()
    return " ".join(_WORD.findall(folded))


def written(phrase: str) -> str:
    """Words as a person writes them."""
    return phrase if phrase.isascii() else _NEEDLESS_SPACE.sub("", phrase)


def places(text: str, phrases: Sequence[str]) -> list[list[tuple[int, int]]]:
    """For each phrase, where it starts and ends in a text as it was written."""
    found = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in found]
    starts = defaultdict(list)
    for index, word in enumerate(folded):
        starts[word].append(index)
    all_places = []
    for phrase in phrases:
        parts = phrase.split(" ")
        stretches = []
        for first in starts.get(parts[0], ()):
            after = first + len(parts)
            if folded[first:after] == parts:
                stretches.append((found[first].start(), found[after - 1].end()))
        all_places.append(stretches)
    return all_places


def holds(text: str, phrase: str) -> bool:
    """Whether the words of a phrase stand together among the words of a text."""
    return f" {phrase} " in f" {text} "
