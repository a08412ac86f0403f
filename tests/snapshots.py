"""Every example's text, numbers and plotted values as files, so that a change to any of them shows in review.

`make snapshots` writes them again.
"""

import html
import json
import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from published import ROOT

from lmreport.estimate import estimate
from lmreport.figures.panel import Panel
from lmreport.report.page import Source, fill
from lmreport.results.document import to_json
from lmreport.spec.file import read_spec

FOLDER = Path(__file__).with_name("snapshots")
EXAMPLES = sorted((ROOT / "analyses").glob("*.yaml"))
_MOST_VALUES = 8


def snapshots_of(path):
    """Each file's name and text. An example that is written in Chinese repeats another's numbers."""
    file = read_spec(path)
    results = estimate(file.spec, file.data_path)
    results.versions.update(dict.fromkeys(results.versions, "VERSION"))
    with plotted_values() as plotted:
        chinese = fill(Source(path.stem, file.spec.model_copy(update={"language": "zh"}), results))
    files = {f"{path.stem}.zh.txt": readable(chinese.body)}
    if file.spec.language == "en":
        files[f"{path.stem}.en.txt"] = readable(fill(Source(path.stem, file.spec, results)).body)
        files[f"{path.stem}.plotted.txt"] = "".join(plotted)
        files[f"{path.stem}.json"] = _json_text(json.loads(to_json(results)))
    return files


def readable(page):
    """One line for each paragraph, table row, formula and figure."""
    text = re.sub(r"<style>.*?</style>", "", str(page), flags=re.DOTALL)
    text = re.sub(r'<p id="term-.*?<b>(.*?)</b>.*?</p>', r"\1; ", text)  # the definitions are the same in all
    text = re.sub(r'(?=<section id="provenance")', "\n", text)
    text = re.sub(r"<svg.*?</svg>", _figure_words, text, flags=re.DOTALL)
    text = re.sub(r"</t[dh]>", " | ", text).replace("<sup>", "^").replace("<sub>", "_")
    text = re.sub(r"</(p|li|h\d|div|tr|caption|figcaption|nav|dd)>", "\n", text)
    lines = (" ".join(line.split()) for line in html.unescape(re.sub(r"<[^>]*>", "", text)).splitlines())
    return "".join(f"{line}\n" for line in lines if line)


def _figure_words(svg):
    words = re.findall(r"<text[^>]*>(.*?)</text>", svg[0])
    return f"\n[{' · '.join(words)}]\n" if words else "√"


@contextmanager
def plotted_values():
    """What each panel is given to draw, in the units of its axes."""
    lines = []

    def recording(name):
        draw = getattr(Panel, name)

        def record(panel, x, y, *more, **keys):
            xs, ys = (np.ravel(values).astype(float) for values in np.broadcast_arrays(x, y))
            lines.append(f"{name}: {xs.size}; x {_summary(xs, panel.x_axis)}; y {_summary(ys, panel.y_axis)}\n")
            return draw(panel, x, y, *more, **keys)

        return record

    with patch.multiple(
        Panel, **{name: recording(name) for name in ("lines", "traces", "markers", "points", "tied_points")}
    ):
        yield lines


def _summary(values, axis):
    """Evenly spaced order statistics and the mean, to about a thousandth of the axis."""
    known = np.sort(values[np.isfinite(values)])
    if not known.size:
        return "none"
    decimals = max(0, 3 - int(np.floor(np.log10(abs(axis.high - axis.low)))))
    chosen = known[np.linspace(0, known.size - 1, min(known.size, _MOST_VALUES)).round().astype(int)]
    *spelled, mean = (f"{value * (1 + 1e-9):z.{decimals}f}" for value in (*chosen, known.mean()))
    return f"{' '.join(dict.fromkeys(spelled))} (mean {mean})"


def _json_text(results):
    """One line for each row of a table."""

    def text(value, depth):
        is_table = isinstance(value, list) and value and isinstance(value[0], dict)
        if isinstance(value, dict) and depth < 3:
            rows = [f"{json.dumps(key)}: {text(item, depth + 1)}" for key, item in value.items()]
            return "{\n" + ",\n".join(rows) + "\n}"
        if is_table:
            return "[\n " + ",\n ".join(json.dumps(row, ensure_ascii=False) for row in value) + "\n]"
        return json.dumps(value, ensure_ascii=False)

    return text(json.loads(json.dumps(results), parse_float=lambda number: float(f"{float(number):.7g}")), 0) + "\n"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for old in FOLDER.iterdir():
        old.unlink()
    for example in EXAMPLES:
        for name, content in snapshots_of(example).items():
            (FOLDER / name).write_text(content, encoding="utf-8")
