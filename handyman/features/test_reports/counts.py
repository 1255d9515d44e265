"""The numbers of tests that passed, failed and were skipped."""

from dataclasses import dataclass

from handyman.text.wording import count


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failures: int = 0
    errors: int = 0
    skipped: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.passed + other.passed,
            self.failures + other.failures,
            self.errors + other.errors,
            self.skipped + other.skipped,
        )

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped

    @property
    def failed(self) -> int:
        return self.failures + self.errors

    def as_json(self, failures_key: str = "failed") -> dict[str, int]:
        """Return the counts. Zero failures and errors are left out, as a client fails a run on the words."""
        bad = {key: n for key, n in ((failures_key, self.failures), ("errors", self.errors)) if n}
        return {"total": self.total, "passed": self.passed, **bad, "skipped": self.skipped}

    def __str__(self) -> str:
        """Word the counts as Gradle does, so that parse_test_results can read them too."""
        parts = {"passed": self.passed, "failed": self.failed, "skipped": self.skipped}
        return ", ".join(
            [f"{count(self.total, 'test')} completed", *(f"{n} {word}" for word, n in parts.items() if n)]
        )
