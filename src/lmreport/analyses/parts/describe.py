"""Describe the data of an analysis: its variables and its groups."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from lmreport.analyses.question import Question
from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.data.columns import Factor, Numeric, Sample
from lmreport.design.fixed import Design, is_factor
from lmreport.design.nesting import nest_of
from lmreport.design.transforms import Transform
from lmreport.formula.syntax import Apply, Name
from lmreport.formula.terms import Atom
from lmreport.inference.nulls import NAN, t_critical
from lmreport.models.matrix import combine
from lmreport.results.data import Absorbed, Group, Observed, Setup, VariableSummary


def setup(question: Question, **settings: str) -> Setup:
    formula = question.formula
    rows = question.rows
    spec = question.spec
    sources = [Atom(name, Name(name)) for atom in formula.atoms if not atom.is_column for name in atom.columns]
    if question.smaller:  # it may take as a number what the formula makes a factor of
        numbers = [name for name in question.smaller.columns if isinstance(question.sample.columns.get(name), Numeric)]
        sources += [Atom(name, Name(name)) for name in numbers if name in formula.fixed.columns]
    return Setup(
        test=question.test,
        n=question.sample.n,
        n_dropped=sum(rows.dropped.values()) + rows.incomplete_rows + rows.unshared,
        formula=formula.text,
        rows=rows,
        response=formula.response.text if formula.response else "",
        predictors=[atom.text for atom in formula.fixed.atoms],
        variables={atom.text: variable(atom, question.sample) for atom in dict.fromkeys([*formula.atoms, *sources])},
        settings=question.usage.keyed | _listed_columns(question) | settings,
        test_was_chosen=spec.test is None,
        centred=_centred(question),
        nested=_nested(question),
        absorbed=_absorbed(question) if spec.absorb else [],
    )


def _centred(question: Question) -> list[str]:
    design = question.design
    if question.subjects:  # a covariate is multiplied by every within-subject term
        return [atom.text for atom in design.numerics]
    in_products = {atom for term in design.terms.terms if len(term) > 1 for atom in term}
    return [atom.text for atom in design.centres if atom in in_products or not design.intercept]


def _nested(question: Question) -> list[str]:
    nest = nest_of(question.design) if question.requests or question.contrasts else None
    return [atom.text for atom in nest.factors] if nest else []


def _absorbed(question: Question) -> list[Absorbed]:
    in_products = dict.fromkeys(atom for term in question.formula.fixed.terms if len(term) > 1 for atom in term)
    holders = {atom.text: question.design.absorbing(atom.columns) for atom in in_products}
    sizes = {name: np.bincount(question.sample.factor(name).codes) for name in question.spec.absorb}
    return [
        Absorbed(
            column=name,
            count=len(own),
            singletons=int(np.count_nonzero(own == 1)),
            holds=[text for text, names in holders.items() if name in names],
        )
        for name, own in sizes.items()
    ]


def _listed_columns(question: Question) -> dict[str, str]:
    return {key: ", ".join(names) for key in ("absorb", "between") if (names := getattr(question.spec, key))}


def variable(atom: Atom, sample: Sample) -> VariableSummary:
    if is_factor(atom, sample):
        factor = sample.factor(atom.columns[0])
        counts = np.bincount(factor.codes, sample.frequencies, len(factor.levels)).astype(int).tolist()
        return VariableSummary(columns=atom.columns, levels=list(factor.levels), counts=counts)
    column = sample.columns[atom.columns[0]]
    plain = column if atom.is_column and isinstance(column, Numeric) else None
    values = plain.values if plain else Transform(atom, sample).values[0]
    is_of_one_column = not isinstance(atom.node, Apply) or atom.node.arguments == (Name(atom.columns[0]),)
    return VariableSummary(
        columns=atom.columns,
        function="difference" if atom.is_plain_difference else atom.function,
        is_simple=is_of_one_column or atom.is_plain_difference,
        date_origin=plain.date_origin if plain else None,
        mean=sample.mean(values),
        sd=sample.sd(values),
        minimum=values.min(),
        maximum=values.max(),
        is_zero_or_one=bool(values.max() == 1 and np.isin(values, (0, 1)).all()),
    )


class Cells(Struct, frozen=True, kw_only=True):
    """The response in each combination of some factors that occurs."""

    factors: list[Atom]
    codes: Ints  # cells × factors
    values: list[Floats]
    groups: list[Group]

    @property
    def observed(self) -> Observed:
        return Observed(factors=[atom.text for atom in self.factors], groups=self.groups)


def cells(factors: Mapping[Atom, Factor], y: Floats, alpha: float) -> Cells:
    cell, codes = combine([factor.codes for factor in factors.values()], len(y))
    labels = [[factor.levels[k] for factor, k in zip(factors.values(), row, strict=True)] for row in codes]
    values = split(y, cell)
    groups = [group(levels, part, alpha) for levels, part in zip(labels, values, strict=True)]
    return Cells(factors=list(factors), codes=codes, values=values, groups=groups)


def split(values: Floats, codes: Ints) -> list[Floats]:
    keys = codes.astype(np.uint16) if codes.max() < 2**16 else codes  # numpy sorts these by radix
    return np.split(values[np.argsort(keys, kind="stable")], np.cumsum(np.bincount(codes))[:-1])


def group(levels: Sequence[str], values: Floats, alpha: float) -> Group:
    n = len(values)
    deviations = values - values[0]  # exact zeros for a constant group
    mean = float(values[0] + deviations.mean())
    sd = float(deviations.std(ddof=1)) if n > 1 else NAN
    margin = float(t_critical(n - 1, alpha / 2)) * sd / math.sqrt(n)
    return Group(
        levels=list(levels),
        n=n,
        mean=mean,
        sd=sd,
        std_error=sd / math.sqrt(n),
        conf_low=mean - margin,
        conf_high=mean + margin,
    )


def with_quartiles(summary: Group, values: Floats) -> Group:
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    return replace(summary, lower_quartile=lower, median=median, upper_quartile=upper)


def leading_factors(design: Design) -> dict[Atom, Factor]:
    """Up to three factors, those of the highest interaction first, with few enough cells to tabulate and draw."""
    highest = max(design.terms.terms, key=lambda term: sum(atom in design.factors for atom in term), default=())
    chosen: dict[Atom, Factor] = {}
    for atom in sorted(design.factors, key=lambda atom: atom not in highest):
        count = math.prod(len(factor.levels) for factor in (*chosen.values(), design.factors[atom]))
        if not chosen or (len(chosen) < 3 and count <= 200):
            chosen[atom] = design.factors[atom]
    return chosen
