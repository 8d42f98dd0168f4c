"""The build script for ClusterFuzzLite and OSS-Fuzz, run with the variables that they set."""

import zipfile

from helpers import SOURCE, run

# Unoptimized, which builds several times faster.
FLAGS = "-O0 -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -fsanitize=address,fuzzer-no-link"


def test_the_script_builds_harnesses_that_run_alone_on_their_seeds(tmp_path, script):
    out = tmp_path / "out"
    run(
        SOURCE / ".clusterfuzzlite/build.sh",
        cwd=SOURCE,
        CC="clang-19",
        CXX="clang++-19",
        CFLAGS=FLAGS,
        CXXFLAGS=FLAGS,
        LIB_FUZZING_ENGINE="-fsanitize=fuzzer",
        OUT=str(out),
        WORK=str(tmp_path / "work"),
    )
    for seeds in (SOURCE / "corpus/seeds").iterdir():
        program, corpus = out / f"fuzz_{seeds.name}", tmp_path / seeds.name
        with zipfile.ZipFile(f"{program}_seed_corpus.zip") as archive:
            assert set(archive.namelist()) == {seed.name for seed in seeds.iterdir()}
            archive.extractall(corpus)
        assert "__asan_report_load4" in run("nm", program)
        needed = run("readelf", "--dynamic", program)
        assert not [name for name in ("mpfr", "gmp", "jansson", "xml") if f"[lib{name}" in needed]
        # They run in CI, with no workers beside them.
        done = script(program, "-runs=500", "-seed=1", corpus, CI="true")
        assert done.returncode == 0, done.stderr
        assert "Done 500 runs" in done.stderr
        assert " cov: " in done.stderr
