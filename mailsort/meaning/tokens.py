"""Cut a text into the language model's tokens: SentencePiece's unigram method (Kudo 2018).

The publisher's tokenizer takes 290 MB in each process that loads it. This keeps a hash of each
piece, in 4 MB.
"""

import re
import unicodedata
from pathlib import Path

import msgspec
import numpy as np

_START, _END, _UNKNOWN = 0, 2, 3
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"
_LONGEST_PIECE = 16
_UNKNOWN_PENALTY = 10  # below the rarest piece, as in SentencePiece
# As in its rule `nmt_nfkc`: control characters go, and some invisible ones are spaces.
_CONTROLS = re.compile(r"[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]")
_SPACES = re.compile(r"[\u200b-\u200f\u2581\ufeff\ufffd]")


class _Unigram(msgspec.Struct):
    vocab: list[msgspec.Raw]


class _File(msgspec.Struct):
    model: _Unigram


def _hash(piece: str) -> int:
    """Of its UTF-8: Python gives "q_" the hash of "影", whose bytes in memory are the same."""
    return hash(piece.encode(errors="replace"))


class Tokenizer:
    def __init__(self, path: Path) -> None:
        entries = msgspec.json.decode(path.read_bytes(), type=_File).model.vocab
        decode = msgspec.json.Decoder(tuple[str, float]).decode
        pieces = ((_hash(piece), score) for piece, score in map(decode, entries))
        table = np.fromiter(pieces, [("hash", np.int64), ("score", np.float32)], len(entries))
        ordinary = np.flatnonzero(table["score"])  # so no text can spell a control token
        self._ids = ordinary[table["hash"][ordinary].argsort()].astype(np.int32)
        self._hashes, self._scores = table["hash"][self._ids], table["score"][self._ids]
        self._unknown_score = float(self._scores.min()) - _UNKNOWN_PENALTY

    def tokens(self, text: str, most: int) -> list[int]:
        """At most that many, with the two that mark the start and the end."""
        found: list[int] = []
        text = unicodedata.normalize("NFKC", _SPACES.sub(" ", _CONTROLS.sub("", text)))
        for word in text.split():
            found += self._of_word(_WORD_START + word)
            if len(found) >= most:
                break
        return [_START, *found[: most - 2], _END]

    def _of_word(self, word: str) -> list[int]:
        """The pieces whose scores add up highest, by Viterbi's method."""
        best = [0.0] + [-np.inf] * len(word)
        last = [(0, _UNKNOWN)] * (len(word) + 1)  # where the best last piece starts, and its id
        for start, end, id, score in self._pieces_in(word):
            if best[start] + score > best[end]:
                best[end], last[end] = best[start] + score, (start, id)
        ids: list[int] = []
        end = len(word)
        while end:
            end, id = last[end]
            if not (id == _UNKNOWN and ids[-1:] == [_UNKNOWN]):
                ids.append(id)
        return ids[::-1]

    def _pieces_in(self, word: str) -> list[tuple[int, int, int, float]]:
        """The start, end, id and score of each, by their start. Any single character is one."""
        spans = [
            (start, end)
            for start in range(len(word))
            for end in range(start + 1, min(start + _LONGEST_PIECE, len(word)) + 1)
        ]
        wanted = np.array([_hash(word[start:end]) for start, end in spans])
        places = self._hashes.searchsorted(wanted).clip(max=len(self._hashes) - 1)
        is_known = self._hashes[places] == wanted
        ids = np.where(is_known, self._ids[places], _UNKNOWN).tolist()
        scores = np.where(is_known, self._scores[places], self._unknown_score).tolist()
        return [
            (start, end, id, score)
            for (start, end), id, score in zip(spans, ids, scores, strict=True)
            if id != _UNKNOWN or end == start + 1
        ]
