"""The points that each lesson of an analysis makes. A later analysis needs the lesson only if it has a new point."""

from lmreport.findings import errors, structure
from lmreport.findings.template_choice import template_of
from lmreport.results.analysis import Analysis
from lmreport.results.model import Coefficient
from lmreport.results.records import Record

_TESTED_BY_TERMS = ("factorial", "ancova")


class Lessons(Record, frozen=True, kw_only=True):
    statistic: list[str]
    intervals: list[str]
    model: list[str]
    null: list[str]  # the figure of that distribution
    drawing: list[str]  # of the coefficients
    routes: list[str]
    errors: list[str]  # robust ones
    safeguard: list[str]
    contrasts: list[str]
    effect_sizes: list[str]


def decide(analysis: Analysis, alpha: float) -> Lessons:
    setup = analysis.setup
    source = errors.decide(analysis, alpha)
    template = template_of(analysis, alpha)
    test = analysis.focus or analysis.headline
    method = "terms" if template in _TESTED_BY_TERMS else f"{template} {setup.test}"
    basis = [method, f"errors {source.robust}", *_extras(analysis)]
    worked = [f"{test.symbol} {test.alternative} exact={test.is_exact}"] if test else []
    sides = [f"side {test.alternative}"] if test else []
    columns = list(map(_column_kind, analysis.model.coefficients))
    shape = f"curved={bool(analysis.model.curves)} from_zero={structure.lacks_intercept(analysis)}"
    safeguard = analysis.safeguard
    return Lessons(
        statistic=[*basis, *worked],
        intervals=[*basis, *sides, *(row.method for row in analysis.findings if analysis.outcomes.outcome)],
        model=[*basis, template, *columns, *_random_part(analysis)],
        null=worked,
        drawing=[template, shape, *(kind for kind in columns if "×" in kind)],
        routes=[*basis, template, *(f"{route.name} exact={route.is_exact}" for route in analysis.routes)],
        errors=[source.robust, f"clustered={bool(source.cluster)}"],
        safeguard=[safeguard.kind, *(finding.method for finding in safeguard.sound)] if safeguard else [],
        contrasts=[method, *(f"{row.method} {row.alternative}" for row in analysis.findings if row.kind == "contrast")],
        effect_sizes=[size.name for size in analysis.effect_sizes],
    )


def _extras(analysis: Analysis) -> list[str]:
    """What a lesson explains only where it occurs."""
    setup = analysis.setup
    outcome = analysis.outcomes.outcome
    response = setup.variables.get(setup.response)
    settings = (f"{key} {setup.settings[key]}" for key in ("covariance", "df_method") if key in setup.settings)
    present = {
        "weights": "weights" in setup.settings,
        "absorbed": bool(setup.absorbed),
        "no intercept": structure.lacks_intercept(analysis),
        "transformed": bool(response and response.function),
        "offset": bool(outcome and outcome.offsets),
        "separated": bool(outcome and outcome.separated_rows),
    }
    groups = f"random={bool(analysis.random.groupings)}"
    return [groups, *settings, *_null_counts(analysis), *(name for name, is_present in present.items() if is_present)]


def _null_counts(analysis: Analysis) -> list[str]:
    """Independence, equal shares and given shares each have their own expected counts and model."""
    cells = analysis.observed.counts
    return [f"ways={len(cells[0].levels)} given={'expected' in analysis.setup.settings}"] if cells else []


def _column_kind(coefficient: Coefficient) -> str:
    """Such as "1 of dummy" or, for any product of the two, "2 of dummy × number"."""
    kinds = {"dummy" if part.level is not None else "power" if part.degree else "number" for part in coefficient.parts}
    return f"{min(len(coefficient.parts), 2)} of {' × '.join(sorted(kinds))}"


def _random_part(analysis: Analysis) -> list[str]:
    random = analysis.random
    return [
        *(["several groupings"] if len(random.groupings) > 1 else []),
        *("uncorrelated" for grouping in random.groupings if grouping.is_uncorrelated),
        *("random slope" for component in random.variance_components if component.effect),
    ]
