"""--coverage on this CPU. test_every_target.py has the others."""

import hashlib
import re

CHECK = "check dequantize --dialect onnx --cases 60 --coverage out/cov"
KERNEL = """#include <exactq/adapter.h>
#include "part.h"
static bool run(const exactq_call *call) {
    for (size_t i = 0; i < call->count; i++) {
        float d = (float)(((const int8_t *)call->x)[i] - call->desc.zero_point[0]);
        if (call->count > LEAST)
            d = vec_same(d); /* <script> */
        ((float *)call->y)[i] = d * call->desc.scale[0];
    }
    return true;
}
const exactq_adapter exactq_kernel = {EXACTQ_ADAPTER_VERSION, run, EXACTQ_BIT(EXACTQ_DEQUANTIZE),
                                      EXACTQ_BIT(EXACTQ_I8), EXACTQ_BIT(EXACTQ_F32)};
"""
PART = "static inline float vec_same\n(float d) {\n    return d;\n}\n"


def cover(exactq, *flags):
    (exactq.folder / "own.c").write_text(KERNEL)
    (exactq.folder / "part.h").write_text(PART)
    done = exactq.run(f"{CHECK} --source own.c", *flags)
    assert done.returncode == 0, done.stderr
    records = (exactq.folder / "out/cov/coverage.info").read_text().split("end_of_record\n")[:-1]
    files = {re.search(r"SF:.*/(.*)", record)[1]: record for record in records}
    return done.stdout, files, (exactq.folder / "out/cov/index.html").read_text()


def test_a_vector_path_that_never_ran_is_shown(exactq):
    text, files, page = cover(exactq, "--cflags=-DLEAST=100", "--max-elements", 50, "--inside-only")
    assert "DID NOT RUN: 0 of the 1 lines with intrinsics" in text
    assert "not run         own.c:7\n" in text
    assert set(files) == {"own.c", "part.h"}
    assert {"DA:3,60", "DA:7,0", "FNDA:60,run", "BRF:4", "BRH:3"} <= set(files["own.c"].split())
    assert "DID NOT RUN" in page
    assert "<script>" not in page
    assert hashlib.sha256(KERNEL.encode()).hexdigest() in page
    assert "<th>Seed<td><code>1<" in page
    assert "The kernel took 60 calls" in page
    calls = dict(re.findall(r'<code>(\w+)</code><td>[^<]*<td class="number">(\d+)', page))
    assert int(calls["per_tensor"]) > 50
    assert calls["nan"] == calls["blocks"] == "0"
    assert page.index("per_tensor") < page.index("<details>") < page.index("<code>nan")


def test_a_second_run_replaces_the_counts(exactq):
    for _ in range(2):
        text, files, _page = cover(exactq, "--cflags=-DLEAST=3", "--inside-only")
    assert "ran: 1 of the 1 lines" in text
    assert {"DA:3,60", "BRH:4"} <= set(files["own.c"].split())
    assert exactq.run(f"{CHECK} --source own.c").returncode == 2
    assert (exactq.folder / "out/cov/coverage.info").read_text() == ""
    assert "no coverage" in (exactq.folder / "out/cov/index.html").read_text()


def test_a_crash_keeps_its_counts_and_json_stays_alone(exactq):
    exactq.json(1, f"{CHECK} --source kernel.c --target scalar --cflags -DOVER_READS")
    page = (exactq.folder / "out/cov/index.html").read_text()
    assert "NOT BUILT" in page
    assert "FAILED" in page
    assert re.search(r'class="ran">.*convert\(x \+ i, last', page)
