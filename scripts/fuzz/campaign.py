"""Shares a budget among the harnesses and the cores, and runs them."""

import json
import math
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from scripts.common import Json
from scripts.fuzz.harnesses import FINDINGS, WORK, Harness, environment, failing_input
from scripts.fuzz.seeds import SEEDS

HANG_SECONDS = 60
LEAST_SECONDS = 0.25


@dataclass
class Turn:
    """One process of one harness."""

    harness: Harness
    ends_at: float  # seconds into the campaign
    seed: int = 0
    result: str = "not run"
    seconds: float = 0
    statistics: Json = field(default_factory=dict)

    @property
    def log(self) -> Path:
        return WORK / f"logs/{self.harness.name}-{self.seed}.log"

    @property
    def cases(self) -> int:
        return int(self.statistics.get("cases", 0))


def share_time(harnesses: list[Harness], seconds: float, cores: int) -> list[list[Turn]]:
    """Lays the shares end to end and cuts them into one queue for each core. A harness that
    straddles a cut runs in both queues, on one corpus."""
    total = sum(harness.share for harness in harnesses)
    queues: list[list[Turn]] = [[] for _ in range(cores)]
    begin = 0
    for harness in harnesses:
        end = begin + harness.share * cores
        for core in range(begin // total, (end - 1) // total + 1):
            queues[core].append(Turn(harness, min(end - core * total, total) * seconds / total))
        begin = end
    return queues


def share_runs(harnesses: list[Harness], cores: int) -> list[list[Turn]]:
    return [[Turn(harness, math.inf) for harness in harnesses[i::cores]] for i in range(cores)]


class Campaign:
    def __init__(self, programs: Path, queues: list[list[Turn]], seed: int, runs: int) -> None:
        self.programs, self.queues, self.runs = programs, queues, runs
        self.turns = [turn for queue in queues for turn in queue]
        for index, turn in enumerate(self.turns):
            turn.seed = seed + sum(other.harness == turn.harness for other in self.turns[:index])
        self.stopping = threading.Event()
        self.started = time.monotonic()

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def say(self, progress: str) -> None:
        sys.stderr.write(f"[{self.elapsed():4.0f} s] {progress}\n")

    def run_queue(self, queue: list[Turn]) -> None:
        for turn in queue:
            if self.stopping.is_set():
                return
            began = self.elapsed()
            self.run_turn(turn)
            turn.seconds = self.elapsed() - began
            self.say(f"{turn.harness.name}: {turn.result}, {turn.cases:,} cases")
            if turn.result != "passed":
                self.stopping.set()

    def run_turn(self, turn: Turn) -> None:
        name = turn.harness.name
        corpus = WORK / "corpus" / name
        stop, statistics = turn.log.with_suffix(".stop"), turn.log.with_suffix(".json")
        for folder in corpus, FINDINGS, turn.log.parent:
            folder.mkdir(parents=True, exist_ok=True)
        for stale in stop, statistics:
            stale.unlink(missing_ok=True)
        command: list[str | Path] = [
            *(
                turn.harness.program(self.programs),
                f"-seed={turn.seed}",
                f"-runs={self.runs or -1}",
            ),
            *(f"-timeout={HANG_SECONDS}", f"-stop_file={stop}", "-print_final_stats=1"),
            *("-print_funcs=0", f"-report_slow_units={2 * HANG_SECONDS}"),
            *(f"-artifact_prefix={FINDINGS}/{name}-", corpus),
            *([SEEDS / name] if (SEEDS / name).is_dir() else []),
        ]
        settings = environment(EXACTQ_FUZZ_STATISTICS=statistics, EXACTQ_FUZZ_FINDINGS=FINDINGS)
        # In a session of its own, Ctrl-C cannot kill a worker and so fake a finding.
        with (
            turn.log.open("w") as log,
            subprocess.Popen(
                command, stdout=log, stderr=log, env=settings, start_new_session=True
            ) as process,
        ):
            # However late its turn, a harness reads its corpus and then fuzzes for a moment.
            earliest_end = math.inf
            while process.poll() is None:
                time.sleep(0.05)
                if earliest_end == math.inf and "INITED" in turn.log.read_text("latin-1"):
                    earliest_end = self.elapsed() + LEAST_SECONDS
                due = self.elapsed() >= max(turn.ends_at, earliest_end)
                if (due or self.stopping.is_set()) and not stop.exists():
                    stop.write_text("stop\n")
        self.conclude(turn, process.returncode, statistics)
        stop.unlink(missing_ok=True)

    def conclude(self, turn: Turn, status: int, statistics: Path) -> None:
        log = turn.log.read_text(errors="replace")
        if statistics.exists():
            turn.statistics = json.loads(statistics.read_text())
        elif turn.harness.subject:
            executed = re.findall(r"^stat::number_of_executed_units: (\d+)", log, re.MULTILINE)
            turn.statistics = {"cases": sum(map(int, executed))}
        if notice := re.search(r"^fuzz: (passed over .*)", log, re.MULTILINE):
            self.say(f"{turn.harness.name}: {notice[1]}")
        saved = next(filter(failing_input, re.findall(r"Test unit written to (.*)", log)), None)
        if saved:
            turn.statistics["input"] = saved
            # The next run with this seed replaces the log, which holds what a sanitizer said.
            Path(f"{saved}.log").write_text(log)
        if saved or turn.statistics.get("finding"):
            turn.result = "failed"
        elif status != 0:
            turn.result = "broken"
        else:
            opened = [t for t in turn.statistics.get("targets", []) if t["status"] == "run"]
            compared = turn.cases and all(target["cases"] for target in opened)
            turn.result = "passed" if compared else "not run"

    def run(self) -> None:
        with ThreadPoolExecutor(len(self.queues)) as pool:
            queues = [pool.submit(self.run_queue, queue) for queue in self.queues]
            try:
                while wait(queues, timeout=15).not_done:
                    self.say("fuzzing")
            finally:
                self.stopping.set()
        for queue in queues:
            queue.result()
