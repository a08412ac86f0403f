"""`check` and `render`: the stages without a scheduler."""

import sys
from collections.abc import Sequence
from pathlib import Path

from lmreport.commands.terminal import progress
from lmreport.errors import refusal
from lmreport.workflow import workers
from lmreport.workflow.tasks import ANALYSES, Task, find_tasks, parse_formats, specs_in


def check(specs: Sequence[Path], cores: int) -> int:
    if not (specs := specs or specs_in(ANALYSES)):
        raise refusal("There are no specs in a folder 'analyses' here.", "Change to your study, or name the specs.")
    tasks = find_tasks(specs)
    failed = _failures("Checking", "check_task", tasks, cores)
    print(f"{len(tasks) - failed:,} without problems, {failed:,} with.")
    return int(failed > 0)


def render(specs: Sequence[Path], out: Path, formats: str | None, cores: int) -> int:
    if not specs:
        raise refusal("No spec was given.", "Name one or more, as in `lmreport render analyses/x.yaml --out outputs`.")
    tasks = find_tasks(specs, parse_formats(formats))
    failed = _failures("Rendering", "render_directly", tasks, cores, out)
    print(f"{len(tasks) - failed:,} built, {failed:,} failed. See {out / tasks[0].name if len(tasks) == 1 else out}")
    return int(failed > 0)


def _failures(label: str, stage: str, tasks: Sequence[Task], cores: int, *arguments: object) -> int:
    problems = []
    with progress(**{label: len(tasks)}) as advance:
        if len(tasks) == 1:  # quicker than starting a worker
            workers.use_one_thread()
            problems.append(workers.outcome(stage, tasks[0], *arguments))
        else:
            for _, problem in workers.outcomes(stage, tasks, cores, *arguments):
                problems.append(problem)
                advance(label)
    for problem in filter(None, problems):
        print(problem, file=sys.stderr)
    return sum(map(bool, problems))
