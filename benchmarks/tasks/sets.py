"""Every set of tasks, by its name. Each is a module with `TASKS` and `SOLUTIONS`."""

from benchmarks.tasks import (
    daily_set,
    further_set,
    harder_set,
    open_set,
    repair_set,
    sealed_harder_set,
    sealed_set,
    tougher_set,
    varied_set,
    wider_set,
)

SETS = {
    "open": open_set,
    "varied": varied_set,
    "wider": wider_set,
    "daily": daily_set,
    "repairs": repair_set,
    "sealed": sealed_set,
    "harder": harder_set,
    "tougher": tougher_set,
    "further": further_set,
    "sealed-harder": sealed_harder_set,
}
