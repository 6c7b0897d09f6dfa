"""The sentence encoder: a BERT of twelve layers (Devlin et al. 2019), run in numpy.

Its weights are mapped from the publisher's file, so all processes share one copy.
"""

import json
import mmap
from collections.abc import Sequence
from math import sqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_LAYERS, _HEADS = 12, 12
_EPSILON = 1e-12
_WORDS = "embeddings.word_embeddings.weight"


class Encoder:
    def __init__(self, path: Path) -> None:
        """The file is in the safetensors format: the length of a JSON index, that, and arrays."""
        with path.open("rb") as file:
            index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            start, memory = file.tell(), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._weights: dict[str, Vectors] = {}
        for name, entry in index.items():
            if entry.get("dtype") == "F32":
                offset = start + entry["data_offsets"][0]
                self._weights[name] = np.ndarray(entry["shape"], "<f4", memory, offset)
        self._path, self._words_start = path, start + index[_WORDS]["data_offsets"][0]

    def encode(self, tokens: Sequence[int], layers: int = _LAYERS) -> Vectors:
        """A vector for each token. After all layers, their mean is the publisher's for the text."""
        weights = self._weights
        states = self._words(tokens) + weights["embeddings.token_type_embeddings.weight"][0]
        states += weights["embeddings.position_embeddings.weight"][: len(tokens)]
        states = self._normal("embeddings", states.T)  # a column for each token, which is quicker
        for layer in (f"encoder.layer.{number}" for number in range(layers)):
            attended = self._attention(f"{layer}.attention", states)
            states = self._normal(f"{layer}.attention.output", states + attended)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states += self._linear(f"{layer}.output.dense", inner)
            states = self._normal(f"{layer}.output", states)
        return states.T

    def _words(self, tokens: Sequence[int]) -> Vectors:
        """Read, and not taken from the map: in time that would page in all 384 MB of the table."""
        size, rows = self._weights[_WORDS][0].nbytes, []
        with self._path.open("rb", buffering=0) as file:
            for token in tokens:
                file.seek(self._words_start + token * size)
                rows.append(file.read(size))
        return np.frombuffer(b"".join(rows), "<f4").reshape(len(tokens), -1)

    def _attention(self, name: str, states: Vectors) -> Vectors:
        query, key, value = (
            self._linear(f"{name}.self.{part}", states).reshape(_HEADS, -1, states.shape[1])
            for part in ("query", "key", "value")
        )
        scores = key.transpose(0, 2, 1) @ query / np.float32(sqrt(query.shape[1]))
        shares = np.exp(scores - scores.max(1, keepdims=True))
        shares /= shares.sum(1, keepdims=True)
        return self._linear(f"{name}.output.dense", (value @ shares).reshape(states.shape))

    def _linear(self, name: str, states: Vectors) -> Vectors:
        product = self._weights[f"{name}.weight"] @ states
        product += self._weights[f"{name}.bias"][:, None]
        return product

    def _normal(self, name: str, states: Vectors) -> Vectors:
        centred: Vectors = states - states.mean(0)
        centred /= np.sqrt((centred * centred).mean(0) + _EPSILON)
        centred *= self._weights[f"{name}.LayerNorm.weight"][:, None]
        centred += self._weights[f"{name}.LayerNorm.bias"][:, None]
        return centred


def _gelu(x: Vectors) -> Vectors:
    """The tanh form (Hendrycks and Gimpel 2016), since numpy has no quick erf."""
    result: Vectors = 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))
    return result
