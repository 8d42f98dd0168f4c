"""What one run measures, and with what."""

from dataclasses import dataclass

from scripts.bench.cases import ONE_OF_EACH_OP, Case
from scripts.bench.native import Native


@dataclass(frozen=True)
class Settings:
    native: Native
    cases: list[Case]
    corners: list[Case]
    cases_were_named: bool
    quick: bool

    def allow(self, seconds: float) -> float:
        return seconds / 5 if self.quick else seconds

    def judged_isas(self) -> list[str]:
        """The best, and beside AVX-512 also AVX2, which is all that many CPUs have."""
        best = self.native.best_isa
        return [best, "avx2"] if best == "avx512" else [best]

    def few_cases(self) -> list[Case]:
        """For the costly sections: the cases that were asked for, or else one of each op."""
        return [case for case in self.cases if self.cases_were_named or case.name in ONE_OF_EACH_OP]
