"""Fit meaning/weights.json to the examples in meaning/examples, with scikit-learn."""

import json
from concurrent.futures import ProcessPoolExecutor
from hashlib import sha256

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from mailsort.meaning import model, weights

EXAMPLES = sorted(weights.FILE.with_name("examples").glob("*.tsv"))
INVERSE_PENALTY = 0.005  # chosen on the tuning households


def examples():
    """Label, language, subject and opening."""
    lines = [line for path in EXAMPLES for line in path.read_text("utf-8").splitlines()]
    return [line.split("\t") for line in lines]


def examples_hash():
    return sha256(json.dumps(examples()).encode()).hexdigest()[:16]


def vector(example):
    return model.of(None).loaded().vector(*example[2:])


def fit(vectors, labels):
    """The scaling is folded into the weights."""
    scaler = StandardScaler().fit(vectors)
    fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    fitted.fit(scaler.transform(vectors), labels)
    matrix = fitted.coef_ / scaler.scale_
    return fitted.classes_.tolist(), matrix, fitted.intercept_ - matrix @ scaler.mean_


def main():
    every = examples()
    with ProcessPoolExecutor() as pool:
        vectors = np.array(list(pool.map(vector, every, chunksize=100)), float)
    labels, matrix, bias = fit(vectors, [example[0] for example in every])
    rows = (
        f'"{label}": {row.round(4).tolist()}' for label, row in zip(labels, matrix, strict=True)
    )
    weights.FILE.write_text(
        f'{{"examples": "{examples_hash()}",\n'
        f'"bias": {json.dumps(dict(zip(labels, bias.round(4).tolist(), strict=True)))},\n'
        '"weights": {\n' + ",\n".join(rows) + "\n}}\n"
    )
    print(f"Wrote {weights.FILE}, from {len(every):,} examples.")
