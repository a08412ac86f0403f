"""The values of a formula's numeric expressions, on the data and at new points."""

from collections.abc import Callable, Mapping
from functools import cached_property, reduce

import numpy as np

from lmreport.arrays import Floats
from lmreport.data.columns import Numeric, Sample
from lmreport.errors import refusal
from lmreport.formula.syntax import Apply, Name, Node, Number, spell
from lmreport.formula.terms import Atom

ONE_ARGUMENT: dict[str, Callable[[Floats], Floats]] = {
    "(": np.asarray, "I": np.asarray, "+": np.asarray, "-": np.negative, "log": np.log, "log2": np.log2,
    "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin,
    "cos": np.cos, "asin": np.arcsin,
}  # fmt: skip
_OPERATORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add, "*": np.multiply, "/": np.divide, "^": np.power,
}  # fmt: skip
_LARGEST = 1e100  # squares of products must stay finite
_RAW = (Apply("=", (Name("raw"), Name("TRUE"))), Apply("=", (Name("raw"), Name("T"))))


class Transform:
    """An expression fitted to a sample: `scale` and `poly` keep the sample's constants at new points."""

    def __init__(self, atom: Atom, sample: Sample) -> None:
        self.atom = atom
        self._sample = sample
        self.sources = {name: _numeric(sample, name, atom) for name in atom.columns}
        self._learnt: dict[Node, Callable[[Floats], Floats]] = {}
        self._data = {name: column.values for name, column in self.sources.items()}
        self.values = self._evaluate(self._data)  # one row for each design column
        lowest, highest = self.values.min(), self.values.max()
        if not -_LARGEST < lowest <= highest < _LARGEST:
            row = int(np.argmin((np.abs(self.values) < _LARGEST).all(axis=0)))
            raise refusal(
                f"'{atom.text}' cannot be computed in {sample.place(row)}, where {_at(self._data, row)}.",
                "Correct that value, or choose a transformation that is defined for it.",
                reason="not_computable",
            )
        if 0 < max(-lowest, highest) < 1 / _LARGEST:
            raise refusal(f"The values of '{atom.text}' are too small to square.", "Give them in a smaller unit.")
        self.is_constant = bool(highest - lowest <= 1e-15 * max(-lowest, highest))

    @property
    def depends_on_sample(self) -> bool:
        return bool(self._learnt)

    @cached_property
    def means(self) -> dict[str, Floats]:
        return {name: np.array([self._sample.mean(values)]) for name, values in self._data.items()}

    @cached_property
    def at_means(self) -> Floats:
        return self.at(self.means)

    def at(self, points: Mapping[str, Floats]) -> Floats:
        values = self._evaluate(points)
        if not (finite := (np.abs(values) < _LARGEST).all(axis=0)).all():
            place = _at({name: points[name] for name in self.sources}, int(np.argmin(finite)))
            raise refusal(
                f"'{self.atom.text}' cannot be computed where {place}.",
                "Choose another point.",
                reason="not_computable",
            )
        return values

    def magnitude(self) -> Floats:
        """The size of what each value was computed from, which bounds its rounding error."""
        return self._magnitude(self.atom.node)

    def _magnitude(self, node: Node) -> Floats:
        if isinstance(node, Apply) and node.head in ("(", "I", "+", "-"):
            return reduce(np.add, map(self._magnitude, node.arguments))
        is_logarithm = isinstance(node, Apply) and node.head.startswith("log")
        return np.abs(self._value(node, self._data)) + is_logarithm

    def _evaluate(self, data: Mapping[str, Floats]) -> Floats:
        node = self.atom.node
        with np.errstate(all="ignore"):
            if isinstance(node, Apply) and node.head == "poly":
                return self._polynomial(node, data)
            if isinstance(node, Apply) and node.head == "cbind":
                return np.array(np.broadcast_arrays(*(self._value(part, data) for part in node.arguments)))
            return self._value(node, data)[None, :]

    def _value(self, node: Node, data: Mapping[str, Floats]) -> Floats:
        match node:
            case Name(name):
                return data[name]
            case Number(value):
                return np.array(value)
            case Apply(head, (only,)) if head in ONE_ARGUMENT:
                return ONE_ARGUMENT[head](self._value(only, data))
            case Apply(head, arguments) if head in _OPERATORS:
                return reduce(_OPERATORS[head], (self._value(argument, data) for argument in arguments))
            case Apply("log", (inner, Number(base) | Apply("=", (Name("base"), Number(base))))):
                return np.divide(np.log(self._value(inner, data)), np.log(base))
            case Apply("scale", (inner,)):
                values = self._value(inner, data)
                if node not in self._learnt:
                    of_rows = np.broadcast_to(values, self._sample.n)
                    if np.ptp(of_rows) == 0:
                        raise refusal(
                            f"'{spell(inner)}' has the same value in every analysed row, so it cannot be scaled.",
                            "Remove it from the formula, or check 'where' and the missing values.",
                            reason="no_variation",
                        )
                    mean, sd = self._sample.mean(of_rows), self._sample.sd(of_rows)
                    self._learnt[node] = lambda x: (x - mean) / sd
                return self._learnt[node](values)
        raise refusal(
            f"'{spell(node)}' is not arithmetic that a formula can do.",
            "Use + - * / ^ and functions of one argument; poly(…) and factor(…) stand alone as terms.",
        )

    def _polynomial(self, node: Apply, data: Mapping[str, Floats]) -> Floats:
        match node.arguments:
            case (inner, Number(degree) | Apply("=", (Name("degree"), Number(degree))), *options) if degree in range(
                1, 26
            ) and all(option in _RAW for option in options):
                x = self._value(inner, data)
            case _:
                raise refusal(f"'{spell(node)}' is not a polynomial.", "Write poly(x, 2), with a degree up to 25.")
        if options:
            return np.array([x**power for power in range(1, int(degree) + 1)])
        if node not in self._learnt:
            if (distinct := len(np.unique(x))) <= degree:
                raise refusal(
                    f"'{spell(node)}' has only {distinct} distinct values to fit.",
                    "Lower the degree.",
                    reason="too_few",
                )
            self._learnt[node] = _orthonormal_polynomials(x, int(degree), self._sample.frequencies)
        return self._learnt[node](x)


def _orthonormal_polynomials(sample: Floats, degree: int, frequencies: Floats | None) -> Callable[[Floats], Floats]:
    """Stieltjes' three-term recurrence, which gives the basis of R's poly."""
    copies = np.ones(len(sample)) if frequencies is None else frequencies
    centre, constant = np.average(sample, weights=frequencies), float(copies.sum()) ** -0.5
    steps: list[tuple[float, float]] = []

    def basis(x: Floats) -> Floats:
        x = x - centre
        rows, previous_norm = [np.zeros_like(x), np.full_like(x, constant)], 0.0
        for k in range(degree):
            following = x * rows[-1] - previous_norm * rows[-2]
            if k == len(steps):
                shift = float(copies * following @ rows[-1])
                steps.append((shift, float(np.linalg.norm(np.sqrt(copies) * (following - shift * rows[-1])))))
            shift, previous_norm = steps[k]
            rows.append((following - shift * rows[-1]) / previous_norm)
        return np.array(rows[2:])

    basis(sample)
    return basis


def _numeric(sample: Sample, name: str, atom: Atom) -> Numeric:
    column = sample.columns[name]
    if not isinstance(column, Numeric):
        raise refusal(
            f"'{atom.text}' needs numbers, but '{name}' is categorical here.",
            "Use a numeric column.",
            reason="not_a_number",
            column=name,
        )
    return column


def _at(data: Mapping[str, Floats], row: int) -> str:
    return " and ".join(f"'{name}' is {values[row]:.15g}" for name, values in data.items())
