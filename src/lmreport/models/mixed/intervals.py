from dataclasses import dataclass


@dataclass(frozen=True)
class Intervals:
    method: str
