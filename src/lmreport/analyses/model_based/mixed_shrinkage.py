"""How a mixed model arrives at a group's effects, worked for one real group; and parts of X, Z and V."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.linalg import block_diag

from lmreport.analyses.parts.excerpts import excerpt, rows_of, typical_cases
from lmreport.analyses.parts.routes import Routes, rounding_error
from lmreport.arrays import Floats, Ints, Mask, evenly
from lmreport.design.fixed import Design
from lmreport.design.random import Block, Groups
from lmreport.design.slopes import varies_within
from lmreport.fits.mixed import LinearMixedFit
from lmreport.fits.mixed_solution import effects_of
from lmreport.inference.coefficients import column_name
from lmreport.inference.grid import Point
from lmreport.models.mixed import MixedFit
from lmreport.results.estimates import Route
from lmreport.results.exhibits import Excerpt, Pull
from lmreport.results.mixed import Shrinkage
from lmreport.results.model import Part

_GROUPS_DRAWN = 50
_EFFECTS_RETRACED = 4
_ROWS_OF_GROUP = 3


class WorkedGroup(Struct, frozen=True, kw_only=True):
    shrinkage: Shrinkage
    routes: list[Route]
    pull: Pull | None
    design: Excerpt
    random_design: Excerpt
    covariance: list[list[float]]


def worked_group(fit: LinearMixedFit) -> WorkedGroup:
    """Henderson's second equation: b = Λ × (the group's own least-squares estimate), Λ = G (G + σ²(ZᵀZ)⁻¹)⁻¹."""
    blocks = fit.solved.blocks
    mixed = fit.solved.mixed
    weights = fit.solved.plain.weights
    varying = [block for block, root in zip(blocks, mixed.covariance_roots, strict=True) if root.any()]
    groups = max(varying or blocks, key=lambda block: block.design.p).groups
    chosen = [k for k, block in enumerate(blocks) if block.groups is groups]
    effects = [effect for k in chosen for effect in effects_of(blocks[k])]
    z = np.hstack([blocks[k].values for k in chosen])
    root = block_diag(*(mixed.covariance_roots[k] for k in chosen))
    scale = np.ones(len(z)) if weights is None else np.sqrt(weights)

    codes = evenly(groups.count, _GROUPS_DRAWN)
    members = [np.flatnonzero(groups.codes == code) for code in codes]
    all_modes = np.hstack([mixed.modes[k] for k in chosen])
    modes = all_modes[codes]
    own, is_identified = _own_estimates(z * scale[:, None], (fit.response - fit.fitted) * scale, members, modes)
    prominence = 1 + np.abs(modes[:, 0]) / (np.abs(all_modes[:, 0]).max() or 1)
    k = int(np.argmax(is_identified * prominence.round(9)))
    weighted = z[members[k]] * scale[members[k], None]
    u = weighted @ root
    weight = root @ np.linalg.solve(u.T @ u + mixed.sigma**2 * np.eye(root.shape[1]), u.T @ weighted)
    sizes = np.abs(weight) @ np.abs(own[k]) + np.linalg.norm(root, axis=1)
    cases = typical_cases(fit.design, *(blocks[j].design for j in chosen))
    z_of_cases = [
        np.hstack([rows_of(blocks[j].design, own_cases)[:, blocks[j].positions] for j in chosen])
        for own_cases in _cases_of_two_groups(cases, groups, fit.design, [blocks[j].design for j in chosen])
    ]
    routes = Routes(max(1e-6, rounding_error(float(np.abs(fit.response).max()), mixed.sigma)))
    pull = Pull(own=own[is_identified].tolist(), shrunk=modes[is_identified].tolist())
    return WorkedGroup(
        shrinkage=Shrinkage(
            grouping=groups.name,
            group=groups.labels[codes[k]],
            n=len(members[k]),
            effects=effects,
            covariance=(root @ root.T).tolist(),
            weight=weight.tolist(),
            own=own[k].tolist(),
            shrunk=modes[k].tolist(),
        ),
        routes=[
            routes.exact("effect", weight[j] @ own[k], modes[k, j], unit=sizes[j], term=column_name(effect))
            for j, effect in enumerate(effects[:_EFFECTS_RETRACED])
        ],
        pull=pull if pull.own else None,
        design=excerpt(fit.design, fit.coefficients(), cases),
        random_design=_z_excerpt(groups, z_of_cases, effects),
        covariance=_covariance(blocks, mixed, scale).tolist(),
    )


def _own_estimates(z: Floats, residuals: Floats, members: Sequence[Ints], modes: Floats) -> tuple[Floats, Mask]:
    """Least squares in each group on what the rest of the model leaves; and whether its rows determine that."""
    units = np.abs(z).max(axis=0)
    solved = [
        np.linalg.lstsq(z[rows] / units, residuals[rows] + z[rows] @ mode, rcond=1e-13)
        for rows, mode in zip(members, modes, strict=True)
    ]
    return np.array([each[0] for each in solved]) / units, np.array([each[2] == z.shape[1] for each in solved])


def _first_rows(groups: Groups, blocks: Sequence[Block], count: int, each: int) -> Ints:
    """The first rows of the first groups, in the order of the other groupings so that their pattern shows."""
    chosen = []
    for code in range(min(count, groups.count)):
        rows = np.flatnonzero(groups.codes == code)
        chosen.append(rows[np.lexsort([block.groups.codes[rows] for block in blocks])][:each])
    return np.concatenate(chosen)


def _cases_of_two_groups(
    cases: Sequence[Point], groups: Groups, fixed: Design, random: Sequence[Design]
) -> list[list[Point]]:
    """The cases of X, dealt out so that a group keeps one value of what never varies within groups, as an arm."""
    designs = [fixed, *random]
    varies = {atom: varies_within(design, atom, groups) for design in designs for atom in design.terms.atoms}
    factors = [atom.columns[0] for design in designs for atom in design.factors if not varies[atom]]
    numbers = [name for design in random for atom in design.numerics if not varies[atom] for name in atom.columns]
    alike: dict[tuple[float, ...], list[Point]] = {}
    for case in cases:
        key = (*(case.levels[name] for name in factors), *(case.numbers[name] for name in numbers))
        own = alike.setdefault(key, [])
        if case not in own:  # two quartiles may round alike
            own.append(case)
    kinds = list(alike.values()) or [[]]
    most = min(_ROWS_OF_GROUP, int(np.bincount(groups.codes).max()))
    repeats = 1 if any(varies.values()) else 2  # a group's rows are then all the same case
    return [(own * repeats)[:most] for own in (kinds * 2)[:2]]


def _z_excerpt(groups: Groups, z: Sequence[Floats], effects: list[list[Part]]) -> Excerpt:
    shown = effects[:3]
    labels = groups.labels[:2]
    return Excerpt(
        levels=[[label] for label, rows in zip(labels, z, strict=True) for _ in rows],
        columns=shown * 2,
        values=block_diag(*(rows[:, : len(shown)] for rows in z)).tolist(),
        columns_left_out=groups.count * len(effects) - 2 * len(shown),
        column_groups=[label for label in labels for _ in shown],
    )


def _covariance(blocks: Sequence[Block], fit: MixedFit, scale: Floats) -> Floats:
    rows = _first_rows(
        min((block.groups for block in blocks), key=lambda groups: groups.count), blocks, count=3, each=6
    )
    v = np.diag(fit.sigma**2 / scale[rows] ** 2)
    for block, root in zip(blocks, fit.covariance_roots, strict=True):
        spread = block.values[rows] @ root
        codes = block.groups.codes[rows]
        v += spread @ spread.T * (codes[:, None] == codes)
    return v
