"""Results are printed as Markdown, ready for docs/benchmarks.md."""

from contextlib import contextmanager
from pathlib import Path

PLOTS = Path(__file__).parents[2] / "docs" / "plots"


def show(title, head, rows):
    print(f"\n### {title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def percent(share, digits=1):
    return "" if share is None else f"{100 * share:.{digits}f}"


@contextmanager
def plot(name, columns=1):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6 * columns, 3.8), layout="constrained")
    axes = figure.subplots(1, columns, squeeze=False)[0]
    yield axes
    for one in axes:
        one.grid(alpha=0.3)
    axes[-1].legend(fontsize=8)
    PLOTS.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOTS / f"{name}.png", dpi=90)
