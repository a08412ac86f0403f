"""Answer the keys `predict`, `compare`, `contrasts` and `versus`, on any model."""

from lmreport.analyses.parts.lead import lead_of
from lmreport.analyses.question import Question
from lmreport.errors import refusal
from lmreport.inference.contrast_tests import Reference, contrasts
from lmreport.inference.fit import Fit
from lmreport.inference.means import all_comparisons, families, means
from lmreport.inference.predictions import predict
from lmreport.inference.regions import region
from lmreport.results.estimates import Answers


def answers(question: Question, fit: Fit, *, with_versus: bool = True, reference: Reference | None = None) -> Answers:
    versus = fit.versus(question.smaller) if question.smaller and with_versus else None
    if versus and versus.df[0] <= 0:
        raise refusal("The model of 'versus' is the same as the full model.", "Leave a term out of it.", "versus")
    compared = list(families(fit, question.requests))
    lead = lead_of(question, fit.design)
    return Answers(
        lead=lead.record,
        predictions=[predict(fit, point, question.alpha) for point in question.points],
        means=[row for family in compared for row in means(fit, family, question.alpha) if not fit.absorbs],
        comparisons=all_comparisons(fit, compared, question.alpha),
        contrasts=contrasts(fit, question.contrasts, question.alpha, reference),
        region=region(fit, lead.plan, lead.moderator, question.alpha) if lead.plan and lead.moderator else None,
        versus=versus,
    )
