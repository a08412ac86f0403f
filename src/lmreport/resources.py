"""Where the templates and the workflow are: inside an installed package, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1]
TEMPLATES = ROOT / "templates"
PROFILES = ROOT / "profiles"
SNAKEFILE = ROOT / "Snakefile"
