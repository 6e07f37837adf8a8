"""Draws the comparison: a panel for each screen size, and a line of marks for each row."""

import matplotlib as mpl
from matplotlib.figure import Figure

from tests.bench.harness import CAP

OURS, PEER, PAPER = "#d1410c", "#1f6fb2", "#8a8a8a"
TICKS = [3, 5, 10, 20, 50, 100, CAP]


def styles(names, peers):
    """Each searcher's mark, and how far off its row's line it sits, so that none hides another."""
    papers = [name for name in names if name not in ("auto", "floor", *peers)]
    yield "auto", 0, {"marker": "o", "color": OURS, "ms": 7}
    for name, marker in zip(peers, "sD^", strict=True):
        yield name, 0.22, {"marker": marker, "color": PEER, "mfc": "none", "ms": 5}
    for name, marker in zip(papers, "x+1v*", strict=False):
        yield name, -0.22, {"marker": marker, "color": PAPER, "mfc": "none", "ms": 6}
    yield "floor", 0, {"marker": "|", "color": "black", "ms": 16}


def plot(means, peers, path):
    """`means` holds each searcher's screens, by (catalog, person, choices)."""
    sizes = sorted({choices for *_, choices in means})
    lines = list(dict.fromkeys(row[:2] for row in means))
    figure = Figure(figsize=(9, 1.6 + 0.45 * len(lines)), layout="constrained")
    (panels,) = figure.subplots(1, len(sizes), sharex=True, sharey=True, squeeze=False)
    for panel, choices in zip(panels, sizes, strict=True):
        rows = [means[*line, choices] for line in lines]
        for name, shift, style in styles(rows[0], peers):
            heights = [number + shift for number in range(len(rows))]
            panel.plot([row[name] for row in rows], heights, ls="", label=name, **style)
        for number in range(0, len(rows), 2):
            panel.axhspan(number - 0.5, number + 0.5, color="#f3f3f3", zorder=0)
        panel.set(xscale="log", title=f"{choices} items a screen", ylim=(len(rows) - 0.5, -0.5))
        panel.set_xlabel(f"screens per search, cut off at {CAP}")
        panel.set_xticks(TICKS, map(str, TICKS))
        panel.set_yticks(range(len(lines)), [", ".join(line) for line in lines])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("catalog, simulated person")
    marks = panels[0].get_legend_handles_labels()
    figure.legend(*marks, loc="outside lower center", ncols=5, frameon=False)
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
