"""The schedules in the manual, run as their schedulers would: without a terminal, a locale or the usual variables."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from studies import add_report

MANUAL = (Path(__file__).parents[1] / "docs/batches.md").read_text("utf-8")


def command_of(scheduler):
    if scheduler == "cron":
        return re.search(r"```crontab\n(?:\S+ ){5}(.*)", MANUAL)[1]
    if scheduler == "systemd":
        return re.search(r"WorkingDirectory=(.*)\nExecStart=(.*)", MANUAL).expand(r"cd \1 && \2")
    steps = YAML().load(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])["jobs"]["reports"]["steps"]
    return "cd /srv/study && PATH=.venv/bin:$PATH " + [step["run"] for step in steps if "run" in step][-1]


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "ci"])
def test_a_recipe_builds_quietly(tmp_path, scheduler):
    add_report(tmp_path, "a")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    command = command_of(scheduler).replace("/srv/study", str(tmp_path))
    bare = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    done = subprocess.run(["sh", "-c", command], env=bare, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "outputs/a/a.pdf").exists()
