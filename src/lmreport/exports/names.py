"""Names for the rows of results, made from what a row is about, so that they outlast a change in the data."""

import hashlib
import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lmreport.results import records as r

_WORDS = {"<": "lt", ">": "gt", "≤": "le", "≥": "ge", "=": "eq", "+": "plus", "%": "pct", "−": "minus"}
_SPELLED = str.maketrans({sign: f" {word} " for sign, word in _WORDS.items()})


@lru_cache(maxsize=4096)
def key_of(label: str) -> str:
    """Letters, digits, '_' and '-', which LaTeX, Quarto and Typst all take. Signs that carry a meaning become words."""
    text = re.sub(r"(?<!\w)-(?=[\d.])|(?<=\w)-$|^-$", "−", label).translate(_SPELLED)
    text = re.sub(r"\.(?=\d)", "_", text)
    return re.sub(r"\W+", "-", text).strip("-") or _digest(label)


def joined_key(words: Sequence[str]) -> str:
    key = "-".join(map(key_of, words))
    return f"_{key}" if key[0] in string.digits else key  # Quarto takes a number for a position


def distinct_keys(labels: Sequence[Sequence[str]]) -> list[str]:
    """If two rows would share a key, neither gets it: it could pass from one to the other unnoticed."""
    keys = list(map(joined_key, labels))
    uses = Counter(keys)
    return [
        key if uses[key] == 1 else f"{key}-{_digest(repr(list(words)))}"
        for key, words in zip(keys, labels, strict=True)
    ]


def label_of(row: r.Record) -> list[str]:
    """The words that tell a row from the others of its table. A row without any gets no name."""
    match row:
        case r.Coefficient():
            return _effect(row.parts)
        case r.TermTest():
            return [row.term]
        case r.Comparison():
            return [row.factor, row.level, "vs", row.reference, *_at(row.by)]
        case r.Mean():
            return [row.factor, row.level, *_at(row.by)]
        case r.Prediction():
            return _at({name: v if isinstance(v, str) else f"{v:.15g}" for name, v in row.at.items()})[1:] or ["all"]
        case r.EffectSize():
            return [row.name, *filter(None, [row.term])]
        case r.Group() | r.Count():
            return row.levels or ["all"]
        case r.VarianceComponent():
            return [row.grouping, *_effect(row.effect)] if row.grouping else ["residual"]
        case r.RandomCorrelation():
            return [row.grouping, *_effect(row.first), *_effect(row.second)]
        case r.Grouping():
            return [row.name]
    return []


def _effect(parts: Sequence[r.Part]) -> list[str]:
    words = (word for part in parts for word in (part.variable, part.level, str(part.degree or "")))
    return [word for word in words if word] or ["intercept"]


def _at(setting: dict[str, str]) -> list[str]:
    return ["at", *(word for pair in setting.items() for word in pair)] if setting else []


def _digest(text: str) -> str:
    return "x" + hashlib.sha256(text.encode()).hexdigest()[:6]
