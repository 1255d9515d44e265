"""Runs the benchmarks. Each module in `cases` has `run(site, options)`, which yields rows.

It may also have `configure(parser)`, to add options of its own.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from benchmarks import cases
from tests.harness import Site

modules = {
    found.name: importlib.import_module(f"benchmarks.cases.{found.name}")
    for found in pkgutil.iter_modules(cases.__path__)
}
parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("names", nargs="*", metavar="CASE", help=f"all by default: {', '.join(modules)}")
for module in modules.values():
    if hasattr(module, "configure"):
        module.configure(parser)
options = parser.parse_args()
if unknown := set(options.names) - set(modules):
    parser.error(f"no such case: {', '.join(unknown)}")

print("| Work | Handyman | Beside | Result | Target |\n|---|---|---|---|---|")
missed = False
for name in options.names or modules:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder).resolve())
        try:
            for row in modules[name].run(site, options):
                print(row, flush=True)
                missed |= not row.met
        finally:
            site.close()
sys.exit(missed)
