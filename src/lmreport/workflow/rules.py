"""The input functions of the Snakefile's rules."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from lmreport.errors import UserError, refusal
from lmreport.workflow import jobs, places
from lmreport.workflow.run import open_run
from lmreport.workflow.tasks import parse_formats


class Inputs:
    """Snakemake also reads the Snakefile inside each cluster job. Only its main process plans."""

    def __init__(self, workflow: Any, config: Mapping[str, object]) -> None:
        self._workflow, self._run = workflow, None
        if workflow.is_main_process:
            try:
                self._run = open_run(parse_formats(str(config.get("lmreport_formats", ""))))
            except UserError as error:
                sys.exit(str(error))

    def everything(self, wildcards: object) -> list[str]:
        return self._run.everything(self._is_made) if self._run else []

    def report(self, file_format: str) -> Callable[[Any], list[str]]:
        def inputs(wildcards: Any) -> list[str]:
            job = self._run.single(wildcards.name, self._is_made) if self._run else places.slug(wildcards.name)
            if self._run and (formats := self._run.tasks[wildcards.name].formats) and file_format not in formats:
                raise refusal(f"This run does not build the format {file_format}.", "Add it to the formats.")
            return [jobs.REQUEST.format(job=job), jobs.CONFIRMED.format(job=job)]

        return inputs

    def _is_made(self, path: str) -> bool:
        theirs = (rule for rule in self._workflow.rules if not rule.name.startswith("lmreport_"))
        return any(rule.is_producer(path) for rule in theirs)
