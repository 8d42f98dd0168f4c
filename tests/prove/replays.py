"""A finding of `exactq prove` fails with its FAULT, and passes without."""

import shlex


def assert_replays_both_ways(exactq, monkeypatch, report):
    replay = shlex.split(report["replay"])[1:]
    assert report["repeatable"] and not report["proved"]
    assert exactq.run("", *replay).returncode == 1
    monkeypatch.delenv("FAULT")
    assert exactq.run("", *replay).returncode == 0
