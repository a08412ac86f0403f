"""The coefficient table, with what each coefficient means."""

import math

import numpy as np

from lmreport.copying import replace
from lmreport.data.columns import Numeric
from lmreport.design.fixed import Design, DesignColumn
from lmreport.formula.terms import Atom
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Fit
from lmreport.inference.infer import Values, estimate_each, is_estimable
from lmreport.inference.rounding import without_noise
from lmreport.inference.scale import Link, rescaled, taken_back
from lmreport.results.estimates import Estimate
from lmreport.results.model import Coefficient, Part
from lmreport.results.records import ABSENT, own_fields

_YEAR = 365.25


def coefficient_values(fit: Fit) -> Values:
    values = estimate_each(fit.estimates, fit.basis.to_user, fit.basis.is_kept)
    values = replace(values, estimate=np.where(fit.basis.is_kept, fit.coefficients(), np.nan))
    return without_noise(values, fit, fit.basis.to_user)


def coefficient_table(fit: Fit, alpha: float) -> list[Coefficient]:
    design = fit.design
    rows = coefficient_values(fit).rows(alpha)
    if profiled := fit.profiled():
        rows = [profiled.as_tested(row, function) for row, function in zip(rows, fit.basis.to_user, strict=True)]
    moderators = {term: _moderators(design, term) for term in ((), *design.terms.terms)}
    is_identified = is_estimable(fit.estimates, design.to_user)
    inflation = fit.basis.inflation().tolist()
    table = []
    for j, (column, row) in enumerate(zip(design.columns, rows, strict=True)):
        parts = parts_of(design, column)
        kind = _kind(fit.basis, column) if fit.basis.is_kept[j] else "aliased"
        # Powers and products of a variable are collinear by design.
        can_inflate = design.intercept and fit.basis.rank > 2 and kind == "slope" and not moderators[column.term]
        if not is_identified[j] and kind not in ("aliased", "curve"):
            kind = "unidentified"
        table.append(
            Coefficient(
                **own_fields(row),
                term=column_name(parts),
                parts=parts,
                kind=kind,
                moderators=moderators[column.term],
                change=natural_change(row, fit, column.term[0]) if kind in ("slope", "difference") else None,
                is_change_per_year=kind == "slope" and _step(design, column.term[0]) == _YEAR,
                vif=inflation[j] if can_inflate and 0 < inflation[j] < math.inf else ABSENT,
            )
        )
    return table


def parts_of(design: Design, column: DesignColumn) -> list[Part]:
    return [
        Part(variable=atom.text, level=design.factors[atom].levels[k])
        if atom in design.factors
        else Part(variable=atom.text, degree=k + 1 if atom.function == "poly" else 0)
        for atom, k in zip(column.term, column.positions, strict=True)
    ]


def column_name(parts: list[Part]) -> str:
    """As R names the coefficient."""
    return ":".join(f"{part.variable}{part.level or part.degree or ''}" for part in parts) or "(Intercept)"


def natural_change(row: Estimate, fit: Fit, predictor: Atom) -> Estimate | None:
    """A slope or difference per telling step, and in percent where differences are ratios."""
    if isinstance(fit.scale, Link):  # its ratios have a table of their own
        return None
    step = _step(fit.design, predictor)
    if step:
        row = replace(rescaled(row, step), critical=0.0)
    if fit.scale.gives_ratios:
        percent = rescaled(taken_back(row, fit.scale), 100, origin=1)
        return percent if percent.conf_low > -99.99 and percent.conf_high < 1e6 else None  # else it tells nothing
    return row if step else None


def _kind(basis: Basis, column: DesignColumn) -> str:
    design = basis.design
    if len(column.term) != 1:
        return _kind_of_product(design, column.term) if column.term else "intercept"
    (atom,) = column.term
    if atom in design.factors:
        return "mean" if design.positions[column.term][0].start == 0 else "difference"
    shares_column = not basis.fitted_atoms.isdisjoint(design.sharing_columns(atom))
    return "curve" if shares_column or atom.function == "poly" else "slope"


def _kind_of_product(design: Design, term: tuple[Atom, ...]) -> str:
    nesting = design.nesting_factors(term)
    rest = [atom for atom in term if atom not in nesting]
    if not nesting and term[:-1] in design.terms.terms:
        return "interaction"
    if nesting and len(rest) == 1 and rest[0].function != "poly":
        return "own_difference" if rest[0] in design.factors else "own_slope"
    return "product"


def _moderators(design: Design, term: tuple[Atom, ...]) -> list[str]:
    higher = design.higher_terms(term)
    return list(dict.fromkeys(atom.text for other in higher for atom in other if atom not in term))


def _step(design: Design, atom: Atom) -> float | None:
    """A more telling step than 1: a doubling under a logarithm, a year along dates that span several."""
    if atom.log_base:
        return math.log(2, atom.log_base)
    column = design.sample.columns[atom.columns[0]]
    is_date = atom in design.numerics and atom.is_column and isinstance(column, Numeric) and column.date_origin
    return _YEAR if is_date and np.ptp(design.numerics[atom].values) > 2 * _YEAR else None
