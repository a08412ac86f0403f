"""All that can be said of any fitted model. A test starts from this, and adds its own headline and working."""

from lmreport.analyses.parts import cautions, describe, findings, pictures
from lmreport.analyses.parts.answers import answers
from lmreport.analyses.parts.lead_picture import with_lead_picture
from lmreport.analyses.parts.model_tables import examined, overall_test, t_test_of
from lmreport.analyses.parts.no_overlap import of_overlap
from lmreport.analyses.parts.term_table import TermTable
from lmreport.analyses.question import Question
from lmreport.copying import replace
from lmreport.inference.fit import Fit
from lmreport.results.analysis import Analysis
from lmreport.results.data import Observed
from lmreport.results.exhibits import Exhibits
from lmreport.results.findings import Caution

_NO_TERMS = TermTable()
_WITH_COVARIATES = ("ancova", "regression", "mixed", "mmrm")


def analysis_of(
    question: Question, fit: Fit, family: str, table: TermTable = _NO_TERMS, cells: describe.Cells | None = None
) -> Analysis:
    """Give `cells` if they are at hand, or are not those of the model's leading factors."""
    alpha = question.alpha
    model = examined(question, fit)
    answered = answers(question, fit)
    if not cells and (factors := describe.leading_factors(fit.design)):
        cells = describe.cells(factors, fit.response, alpha)
    drawn = pictures.of_cells(fit, cells, alpha) if cells else Exhibits()
    drawn = with_lead_picture(drawn, question, fit)
    apart = of_overlap(question, fit.design) if family in _WITH_COVARIATES else []
    return Analysis(
        setup=describe.setup(question, **table.settings),
        family=family,
        findings=[
            *findings.of_terms(table.terms, table.curves, fit.errors.method, alpha),
            *findings.of_versus(answered.versus, fit.errors.method, alpha),
        ],
        cautions=[*model.cautions, *cautions.of_answers(answered), *apart],
        effect_sizes=table.effect_sizes,
        model=replace(model.tables, terms=table.terms, curves=table.curves),
        answers=answered,
        observed=cells.observed if cells else Observed(),
        exhibits=replace(model.added_to(drawn), scatters=pictures.scatters(fit, alpha)),
    )


def perfect_fit(question: Question, fit: Fit) -> Analysis:
    """Without scatter there is an equation to report, but no test."""
    analysis = analysis_of(question, fit, "perfect")
    headline = None
    if fit.design.intercept and fit.design.p == 2 and question.test not in ("anova", "welch-anova"):
        headline = t_test_of(analysis.model.coefficients[-1], question.hypothesis)
    elif question.test == "regression" or len(fit.design.terms.terms) == 1:
        headline = overall_test(fit, question.alpha)
    return replace(analysis, headline=headline, cautions=[Caution(code="perfect_fit"), *analysis.cautions])
