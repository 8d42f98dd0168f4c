"""Runs the benchmark as `make bench` does. The tests look at what it reports, never at how fast."""

import json
import os
import subprocess

from scripts.bench import report
from scripts.common import BUILD, RUN


def bench(**settings):
    environment = os.environ | {"BENCH_QUICK": "1"} | settings
    return subprocess.run([RUN, "bench"], env=environment, capture_output=True, text=True)


def test_a_filtered_run_reports_its_case():
    done = bench(BENCH_CASE="quantize-onnx", BENCH_SECTION="goals,one-call,code")
    assert done.returncode == 0, done.stderr
    (row,) = json.loads((BUILD / "bench/partial.json").read_text())["rows"]
    assert (row["case"], row["elements"], row["target"]) == ("quantize-onnx", 65536, "native")
    assert row["ns"] > 0 and row["peers"]["limit"] > 0
    assert "1.1x xnnpack" in done.stdout


def test_the_survey_checks_and_times_every_pair_of_types():
    done = bench(BENCH_SECTION="survey")
    assert done.returncode == 0, done.stderr
    cases = {
        row["case"] for row in json.loads((BUILD / "bench/partial.json").read_text())["survey"]
    }
    assert {"quantize onnx bf16 f4e2m1", "rescale tflite-16x8 i64 i16"} <= cases
    assert "requantize xnnpack-cvt from u8" in done.stdout


def test_a_misspelt_case_is_refused_by_name():
    done = bench(BENCH_CASE="quantise")
    assert done.returncode == 2
    assert "BENCH_CASE: 'quantise' matches none of quantize-xnnpack" in done.stderr


def test_a_run_that_measures_nothing_is_refused():
    done = bench(BENCH_CASE="minmax", BENCH_SECTION="planning")
    assert done.returncode == 2
    assert "nothing was measured" in done.stderr


def test_a_table_without_its_end_mark_does_not_swallow_the_text_after_it(tmp_path, monkeypatch):
    page = tmp_path / "speed.md"
    text = "<!-- bench -->\nA person's words.\n<!-- bench -->\n<!-- end -->\n"
    page.write_text(text)
    monkeypatch.setattr(report, "PAGE", page)
    machine = dict.fromkeys(["cpu", "cores", "isa", "compiler", "onnxruntime"])
    problem = report.update_docs({"machine": machine, "quick": False, "filtered": False})
    assert "and then one `<!-- end -->`" in problem
    assert page.read_text() == text


def test_a_named_mark_gets_its_own_table_or_keeps_what_it_had(tmp_path, monkeypatch):
    page = tmp_path / "speed.md"
    kept = "<!-- bench: threads -->\nkept\n<!-- end -->\n"
    page.write_text(f"<!-- bench: large -->\nold\n<!-- end -->\n{kept}")
    monkeypatch.setattr(report, "PAGE", page)
    monkeypatch.setattr(report, "draw_chart", lambda results, path: None)
    row = {"case": "long", "section": "large", "ns": 2000, "spread": 0, "peers": {}, "goals": []}
    assert report.update_docs({"quick": False, "filtered": False, "rows": [row]}) is None
    text = page.read_text()
    assert "long" in text and "old" not in text and text.endswith(kept)


def test_the_page_gets_the_first_table_between_its_marks(tmp_path, monkeypatch):
    page = tmp_path / "speed.md"
    page.write_text("Before.\n<!-- bench -->\nold\n<!-- end -->\nAfter.\n")
    monkeypatch.setattr(report, "PAGE", page)
    monkeypatch.setattr(report, "DOCS_CHART", tmp_path / "speed.svg")
    machine = dict.fromkeys(["cpu", "cores", "isa", "compiler", "onnxruntime"], "x")
    row = {"case": "first", "section": "goals", "ns": 2000, "spread": 0, "peers": {}, "goals": []}
    rows = [row, row | {"case": "second", "section": "large"}]
    results = {"machine": machine, "quick": False, "filtered": False, "rows": rows}
    assert report.update_docs(results) is None
    text = page.read_text()
    assert text.startswith("Before.\n<!-- bench -->\n") and text.endswith("<!-- end -->\nAfter.\n")
    assert "first" in text and "second" not in text and "old" not in text
