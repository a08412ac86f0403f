"""The figures that a template may ask for, by name. One that has nothing to draw gives None."""

from collections.abc import Callable

from lmreport.figures import (
    diagnostics,
    family,
    flow,
    groups,
    inference,
    lead,
    letters,
    matrix,
    mixed,
    outcome_fit,
    outcomes,
    profiles,
    scatter,
    shares,
    visits,
)
from lmreport.figures.sheet import FigureSheet

FIGURES: dict[str, Callable[..., FigureSheet | None]] = {
    draw.__name__: draw
    for draw in list[Callable[..., FigureSheet | None]](
        [
            diagnostics.group_effects,
            diagnostics.residuals,
            family.forest,
            family.p_values,
            family.volcano,
            flow.flow,
            groups.clusters,
            groups.coefficients,
            groups.groups,
            groups.intercept,
            groups.one_sample,
            groups.partition,
            inference.cell_counts,
            inference.intervals,
            inference.null_distribution,
            lead.estimates,
            lead.question,
            lead.trajectories,
            letters.lettered_means,
            matrix.correlations,
            mixed.covariance,
            mixed.shrinkage,
            outcome_fit.count_frequencies,
            outcome_fit.likelihood,
            outcome_fit.outcome_checks,
            outcomes.level_shares,
            outcomes.outcome_link,
            outcomes.outcome_profile,
            outcomes.ratios,
            profiles.counts,
            profiles.interaction,
            profiles.assigned_cells,
            profiles.pairs,
            profiles.subjects,
            scatter.line_coefficients,
            scatter.scatters,
            shares.changes,
            shares.two_shares,
            visits.arms_over_time,
            visits.visit_covariance,
        ]
    )
}
