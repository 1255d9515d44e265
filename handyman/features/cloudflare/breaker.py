"""A circuit breaker, which spares each call the wait for a Worker that is down."""

import time
from collections.abc import Callable

FAULTS = 5
PAUSE_SECONDS = 60


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._faults = 0
        self._last_fault = 0.0

    @property
    def seconds_left(self) -> float:
        """Return the time until requests may be sent again, or 0 if they may be sent now."""
        return max(0, self._last_fault + PAUSE_SECONDS - self._clock()) if self._faults >= FAULTS else 0

    @property
    def state(self) -> str:
        """Name the circuit's state. When it is half-open, one answer closes it and one fault opens it."""
        if self._faults < FAULTS:
            return "closed"
        return "open" if self.seconds_left else "half-open"

    def note_answer(self) -> None:
        self._faults = 0

    def note_fault(self) -> None:
        self._faults += 1
        self._last_fault = self._clock()
