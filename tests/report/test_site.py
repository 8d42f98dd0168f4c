"""The pages: their links, their escaping, and what they never show in green."""

import copy
import re
from html.parser import HTMLParser
from urllib.parse import unquote

from scripts.report.pages import percent, write_site
from scripts.report.site_files import remove_site
from scripts.report.verdict import judge

MARKUP = "\"'><blink>&"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def pages_of(inputs, site):
    write_site(judge(inputs), site)
    return {path: Page(path) for path in site.rglob("*.html")}


def add_runs(inputs, text):
    common = {"file": text, "started": text, "commit": "abc", "current": True, "result": "passed"}
    sweep = {"target": "avx2", "emulated": False, "kind": text, "shard": 1, "shards": 1}
    inputs.sweeps = [common | sweep | {"sets": 1, "inputs": 2**32, "differing": 0}]
    proof = dict.fromkeys(["isa", "job", "operands", "rounding", "shifts"], text)
    proof |= {"pipelines": {text: text}, "result": "proved", "counterexample": None, "unknown": []}
    notes = {"tools": text, "assumed": [text], "left_out": [text]}
    inputs.source_proofs = [common | notes | {"proofs": [proof]}]
    harness = {"name": text, "cases": 1, "result": "failed", "finding": text}
    targets = [{"name": "avx2", "cases": 1234, "emulated": False}]
    inputs.fuzz_runs = [
        common | {"seed": 1, "seconds": 1, "harnesses": [harness], "targets": targets}
    ]


def test_every_link_stays_in_the_site_and_resolves(without_avx512, tmp_path):
    without_avx512.stages["gcov"]["by_all"]["z14"]["optimized/add.h"]["lines"]["3"] = 0
    without_avx512.stages["gcov"]["by_tests"]["z14"]["optimized/add.h"]["lines"]["3"] = 0
    pages = pages_of(without_avx512, tmp_path)
    assert "source/z14/optimized/add.h.html#L3" in pages[tmp_path / "index.html"].links
    for path, page in pages.items():
        assert "script" not in page.tags
        for link in page.links:
            file, _, anchor = map(unquote, link.partition("#"))
            linked = (path.parent / file).resolve() if file else path
            assert linked.is_file(), f"{path}: {link}"
            assert not anchor or anchor in pages[linked].ids, f"{path}: {link}"


def test_text_from_outside_stays_text(without_avx512, texts, tmp_path):
    inputs = without_avx512
    inputs.listing["avx512"]["reason"] = MARKUP
    inputs.lists["exclusions"]["exclusions"][0] |= {"name": MARKUP, "reason": MARKUP}
    inputs.lists["requirements"]["requirements"]["ADD-1"]["text"] = MARKUP
    inputs.stages["release"]["programs"]["reference/edges"] |= {
        "status": "failed",
        "output": MARKUP,
    }
    inputs.stages["planted"]["faults"][0] |= {"name": MARKUP, "old": MARKUP, "summary": MARKUP}
    inputs.identity["machine"]["CPU"] = MARKUP
    texts["reference/add.c"][1] += f" /* {MARKUP} */"
    add_runs(inputs, MARKUP)
    pages = pages_of(inputs, tmp_path)
    assert not any("blink" in page.tags for page in pages.values())
    names = ["index", "coverage", "requirements", "tests", "faults", "identity", "runs", "limits"]
    for name in [*names, "source/reference/reference/add.c", "source/scalar/optimized/add.h"]:
        assert MARKUP in pages[tmp_path / f"{name}.html"].text, name


def row_of(site, page, name):
    return re.search(rf'<tr id="{name}">.*?</tr>', (site / page).read_text(), re.S)[0]


def test_a_target_that_did_not_run_is_never_green(without_avx512, tmp_path):
    pages = pages_of(without_avx512, tmp_path)
    for page in "index.html", "coverage.html":
        assert "passed" in row_of(tmp_path, page, "avx2")
        assert "passed" not in row_of(tmp_path, page, "avx512")
        assert "not run" in row_of(tmp_path, page, "avx512")
    assert "passed" not in (tmp_path / "unit-avx512.html").read_text()
    assert "Not run: avx512" in pages[tmp_path / "index.html"].text
    assert "avx512 did not run" in pages[tmp_path / "limits.html"].text


def test_runs_of_other_commits_are_listed_and_not_counted(inputs, tmp_path):
    add_runs(inputs, "text")
    pages_of(copy.deepcopy(inputs), tmp_path)
    assert "1,234" in row_of(tmp_path, "index.html", "avx2")
    inputs.fuzz_runs[0]["current"] = False
    pages = pages_of(inputs, tmp_path)
    assert "1,234" not in row_of(tmp_path, "index.html", "avx2")
    assert "1,234" in pages[tmp_path / "runs.html"].text


def test_an_excluded_line_links_to_its_reason(inputs, tmp_path):
    pages = pages_of(inputs, tmp_path)
    assert (
        "../../../coverage.html#X1" in pages[tmp_path / "source/scalar/optimized/add.h.html"].links
    )
    assert "There is one lane." in pages[tmp_path / "coverage.html"].text


def test_the_same_evidence_gives_the_same_site(inputs, tmp_path):
    first = pages_of(copy.deepcopy(inputs), tmp_path / "first")
    pages_of(inputs, tmp_path / "second")
    for path in first:
        twin = tmp_path / "second" / path.relative_to(tmp_path / "first")
        assert path.read_bytes() == twin.read_bytes()


def test_nearly_all_is_not_rounded_up():
    assert (percent(99_999, 100_000), percent(7, 7)) == ("99.9%", "100%")


def test_removing_the_site_leaves_exactly_a_reader_s_own_files(inputs, tmp_path):
    pages_of(inputs, tmp_path)
    own = {tmp_path / name for name in ("review.html", "notes.txt", "source/neon/notes.md")}
    for file in own:
        file.touch()
    remove_site(tmp_path)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == own
