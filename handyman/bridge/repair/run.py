"""One run of a test file during a repair."""

from dataclasses import dataclass

from handyman.bridge.display import DECLINED
from handyman.bridge.public_types import CallRecord
from handyman.features.debugging.trace import Source, Trace


@dataclass(frozen=True)
class Run:
    test: Source
    record: CallRecord

    @property
    def passed(self) -> bool:
        return self.record.ok and self.record.result.startswith("Exit code: 0")

    @property
    def trace(self) -> Trace:
        return Trace(self.test, "" if self.passed else self.record.result)

    def improves_on(self, earlier: "Run") -> bool:
        """True unless the run speaks against the edit before it. One that the user declined does not."""
        is_declined = self.record.result.startswith(DECLINED)
        return self.passed or is_declined or self.trace.is_better_than(earlier.trace)
