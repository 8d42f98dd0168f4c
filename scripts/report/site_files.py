"""Which files of a site's folder are the report's own. A reader may keep notes beside them."""

from pathlib import Path

PAGES = ["index", "requirements", "tests", "coverage", "values", "faults", "runs", "identity"]
PAGES += ["limits"]
OTHER_FILES = ["summary.json", "style.css", "values-*.html", "unit-*.html"]
OTHER_FILES += [f"source/**/*.{suffix}.html" for suffix in ("c", "h", "inc", "py")]


def remove_site(site: Path) -> None:
    for pattern in [*(f"{page}.html" for page in PAGES), *OTHER_FILES]:
        for file in list(site.glob(pattern)):
            file.unlink()
