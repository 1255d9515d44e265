"""The threads, in a program that uses Handyman as a library and has a life of its own."""

import sys

import pytest

START = """
import asyncio, atexit, multiprocessing

async def work():
    from handyman.runtime.threads import in_thread
    print(await asyncio.wait_for(in_thread(str, "done"), 60), flush=True)

def run():
    asyncio.run(work())
"""


@pytest.mark.parametrize(
    "program",
    [
        "run(); run()",
        "run(); child = multiprocessing.get_context('fork').Process(target=run); child.start(); child.join()",
        pytest.param(
            "atexit.register(run); run()",
            marks=pytest.mark.skipif(sys.version_info >= (3, 12), reason="Python starts no thread at exit"),
        ),
    ],
    ids=["second loop", "fork", "exit"],
)
def test_work_never_goes_to_a_thread_that_is_gone(site, program):
    done = site.cli(START + program, command=[sys.executable, "-c"])
    assert (done.returncode, done.stdout) == (0, "done\ndone\n"), done.stderr
