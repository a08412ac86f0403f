"""The end of a run: how each report stands, as a summary and as outputs/index.html."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import jinja2

from lmreport.errors import UserError, refusal
from lmreport.resources import TEMPLATES
from lmreport.workflow import jobs, places
from lmreport.workflow.history import Entry, read_entry
from lmreport.workflow.publish import staging

# stale: failed, and an earlier version stands. waiting: out of date, and not tried. retired: its spec or data is gone.
Status = Literal["current", "stale", "failed", "waiting", "retired"]
_MARK = b'<meta name="generator" content="lmreport">'


@dataclass(frozen=True)
class Standing:
    name: str
    status: Status
    entry: Entry
    is_wanted: bool = False
    was_built: bool = False  # in this run
    problem: str = ""  # it may quote cells of the data, so the index only names its log
    log: Path | None = None

    @property
    def links(self) -> dict[str, str]:
        files = {"HTML": f"{self.name}.html", "PDF": f"{self.name}.pdf", "JSON": "results.json"}
        present = {
            kind: file for kind, file in files.items() if os.access(f"{places.OUTPUTS}/{self.name}/{file}", os.F_OK)
        }
        return {kind: quote(os.fsencode(f"{self.name}/{file}")) for kind, file in present.items()}


def standings() -> list[Standing]:
    plan, problems = json.loads(jobs.PLAN.read_bytes()), dict[str, str]()
    wanted, current, specs = set(plan["wanted"]), set(plan["current"]), plan["specs"]
    for path in places.JOBS.glob("*.rendered"):
        problems |= json.loads(path.read_bytes())
    entries = {entry.name: entry for entry in map(read_entry, places.HISTORY.glob("*.jsonl")) if entry.key}
    logs, found = set(places.LOGS.glob("*.log")), []
    for name in specs:
        log, entry = places.log(name), entries.pop(name, Entry())
        problem = problems.get(name, log.read_text("utf-8").strip() if log in logs else "")
        status: Status = "current" if name in current or name in problems else "waiting"
        if problem:
            status = "stale" if entry.key else "failed"
        was_built = status == "current" and name not in current
        found.append(Standing(name, status, entry, name in wanted, was_built, problem, log))
    failures = {specs[standing.name]: standing for standing in found if standing.status == "failed"}
    for name, entry in entries.items():  # a broken spec with a pattern no longer says which reports are its own
        if (places.OUTPUTS / name).is_dir():
            cause = failures.get(entry.spec) if Path(entry.spec).stem in specs else None
            retired = Standing(name, "retired", entry)
            found.append(replace(retired, status="stale", problem=cause.problem, log=cause.log) if cause else retired)
    return found


def summary(found: list[Standing]) -> tuple[str, str]:
    """A line of counts, and the text on what failed, which is empty if nothing did."""
    wanted = [standing for standing in found if standing.is_wanted]
    failed, built = [s for s in wanted if s.status != "current"], sum(s.was_built for s in wanted)
    counts = f"{built:,} built, {len(wanted) - built - len(failed):,} already current, {len(failed):,} failed."
    lines = []
    for standing in failed:
        kept = "; its last good version stays" if standing.entry.key else ""
        if standing.problem:
            lines += [standing.problem, f"Failed: {standing.name} (log: {standing.log}{kept})"]
        else:
            lines += [f"Not built: {standing.name} (its job did not finish; see .snakemake/log/{kept})"]
    return counts, "\n".join(lines)


def write_index(found: list[Standing]) -> None:
    def urgency(standing: Standing) -> tuple[bool, bool, bool, bool, str]:
        entry = standing.entry
        return standing.status == "retired", not entry.conclusions, not standing.problem, not entry.moved, standing.name

    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = templates.from_string((TEMPLATES / "index.html").read_text("utf-8"))
    content = template.render(reports=sorted(found, key=urgency)).encode(errors="backslashreplace")
    with suppress(FileNotFoundError):
        present = places.INDEX.read_bytes()
        if present == content:
            return
        if _MARK not in present[:200]:
            raise refusal(f"lmreport did not make '{places.INDEX}', and will not overwrite it.", "Move it away.")
    with staging(places.OUTPUTS) as stage:
        (stage / places.INDEX.name).write_bytes(content)
        (stage / places.INDEX.name).replace(places.INDEX)


def conclude() -> None:
    """The last job of a whole build."""
    counts, failures = summary(found := standings())
    try:
        write_index(found)
    except (UserError, OSError) as error:
        failures += f"\n{error}"
    if failures:
        raise jobs.ReportsFailed(f"{counts}\n{failures}")
    places.write(jobs.FINISHED, counts.encode())


def refresh() -> None:
    """After any other run, whether it failed or not."""
    if not jobs.FINISHED.exists():
        with suppress(UserError, OSError):  # a whole build reports these
            write_index(standings())
