"""The worker pool, on both event loops that the server runs on."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvloop

from handyman.errors import ToolError
from handyman.runtime.workers import pool
from tests.harness import PATIENCE, wait_until


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def with_pool(request, site):
    (site.out / "link").symlink_to(site.ws)
    (site.ws / "link").symlink_to(site.out)
    folders = f"{site.ws}/.venv/bin:{site.out}/link:{site.ws}/link:/usr/bin"
    settings = SimpleNamespace(environ={"MARK": "ours", "PATH": folders}, outer_dir=site.ws)

    async def main(scenario):
        workers = pool.Workers(SimpleNamespace(settings=settings))
        try:
            await scenario(
                lambda *call, seconds=PATIENCE: workers.run(*call, seconds=seconds, what="The job")
            )
        finally:
            await workers.aclose()

    return lambda scenario: request.param(main(scenario))


def evaluate(run, expression, **options):
    return run("builtins:eval", expression, {}, **options)


def pid(run):
    return evaluate(run, "__import__('os').getpid()")


def is_gone(process):
    with suppress(OSError):
        return "State:\tZ" in Path(f"/proc/{process}/status").read_text()
    return True


async def gone(process):
    await asyncio.to_thread(wait_until, lambda: is_gone(process))


def test_a_worker_is_used_again_carries_large_values_and_ends_with_the_pool(with_pool):
    seen = []

    async def scenario(run):
        seen.append(await pid(run))
        assert await run("builtins:bytes", b"x" * 20_000_000) == b"x" * 20_000_000
        assert await evaluate(run, "print('noise', flush=True) or __import__('os').environ['MARK']") == "ours"
        assert await pid(run) == seen[0] != os.getpid()

    with_pool(scenario)
    assert is_gone(seen[0])


def test_a_worker_finds_no_program_in_the_workspace(with_pool):
    async def scenario(run):
        assert await run("os:getenv", "PATH") == "/usr/bin"

    with_pool(scenario)


def test_a_deadline_or_a_cancellation_kills_the_worker(with_pool):
    async def scenario(run):
        first = await pid(run)
        with pytest.raises(ToolError, match=r"The job took over 0.2 s"):
            await evaluate(run, "sum(range(10**15))", seconds=0.2)
        await gone(first)
        second = await pid(run)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(evaluate(run, "sum(range(10**15))"), 0.2)
        await gone(second)

    with_pool(scenario)


def test_a_crash_a_bug_and_a_lack_of_memory_leave_the_pool_working(with_pool):
    async def scenario(run):
        with pytest.raises(ToolError, match="crashed"):
            await evaluate(run, "__import__('os')._exit(1)")
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await evaluate(run, "1 / 0")
        with pytest.raises(RuntimeError, match="ickl"):
            await evaluate(run, "lambda: 0")
        with pytest.raises(ToolError, match="too large"):
            await evaluate(run, "len(bytes(5 * 2**30))")
        idle = await pid(run)
        os.kill(idle, signal.SIGKILL)
        # This blocks the event loop, which so has no turn in which to notice.
        wait_until(lambda: is_gone(idle))
        assert await pid(run) != idle

    with_pool(scenario)


def test_a_burst_shares_a_few_workers_and_idle_ones_exit(with_pool, monkeypatch):
    monkeypatch.setattr(pool, "_BUSY_PER_MODULE", 3)
    monkeypatch.setattr(pool, "_IDLE_SECONDS", 1)

    async def scenario(run):
        processes = set(await asyncio.gather(*(pid(run) for _ in range(40))))
        assert len(processes) <= 3
        for process in processes:
            await gone(process)

    with_pool(scenario)


def is_rendering(process):
    """Before its first spawn, uvloop tries vfork with a child that exits at once."""
    with suppress(OSError):
        return "pango" in Path(f"/proc/{process}/maps").read_text()
    return False


def children(process):
    files = Path(f"/proc/{process}/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_http_server_answers_during_a_render_and_takes_its_worker_with_it(site, web, ending):
    site.write("long.md", "Some words in a paragraph.\n\n" * 70_000)
    with ThreadPoolExecutor() as threads:
        render = threads.submit(web.call, "md_to_pdf", source_path="long.md")
        (worker,) = wait_until(lambda: list(filter(is_rendering, children(web.process.pid))))
        assert web.ok("add", a=1, b=2) == "3"
        assert not render.done()
        web.stop(ending)
    wait_until(lambda: is_gone(worker))
    assert not (site.ws / "long.pdf").exists()


def test_the_heavy_libraries_never_load_in_the_server(site, origin):
    server = site.http(MCP_FETCH_ALLOW=origin.address)
    site.write("a.md", "# A")
    server.ok("md_to_pdf", source_path="a.md")
    assert server.ok("fetch_content", url=origin.serve("<p>Hello")) == "Hello"
    loaded = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "uvloop" in loaded
    assert not [name for name in ("lxml", "pango", "primp", "PIL") if name in loaded]
    assert "Warning" not in server.log
