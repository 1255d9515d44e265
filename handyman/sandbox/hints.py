"""Explains in one line how the sandbox, where it differs from a terminal, may have tripped a command."""

import re

from handyman.advice import advice
from handyman.sandbox.output import Output
from handyman.sandbox.process import Outcome
from handyman.settings.schema import Settings

_END_BYTES = 8000
_QUOTED = re.compile(r"""<<.*|\\.|'[^']*'|"[^"]*\"""", re.DOTALL)
_LONE_AMPERSAND = re.compile(r"(?<![&<>|;])&(?![&>])")
_GIT_REFUSED = r"(?m)(\.git|^fatal:|^error: could not lock).*Read-only file system"
# The command may have been meant to discard a change, so committing is advised outright only if it was asked.
_GIT_TOOLS = {
    r"switch|branch|checkout +-[bB]": "git_switch changes or creates a branch.",
    r"restore|checkout.* (--|\.)|reset +--hard": "git_restore brings back a file.",
    r"checkout": "git_switch changes the branch, and git_restore brings back a file.",
    r"stash": "git_commit_checkpoint saves your changes, and git_restore takes them back.",
    r"add|commit": "git_commit_checkpoint adds and commits.",
}
_ABSENT = r"(?=.*(No such file|ENOENT))"
_DIFFERENCES = {
    r"Read-only file system|EROFS|sudo: ": (
        "Commands have no root rights, and can write only in the workspace, their own ~ and /tmp."
    ),
    r"venv/bin/.*(bad interpreter|required file not found)": (
        "The venv's Python is gone or out of the sandbox's sight. The user can show it with MCP_SANDBOX_READ."
    ),
    rf"(?m)^{_ABSENT}.*(?<![\w.])/(home|root|mnt|media|srv|sandbox/home)/": (
        "Commands have their own ~, and see none of the user's files outside the workspace."
    ),
    rf"(?m)^{_ABSENT}.*(?<![\w.])/tmp/": "Each command has its own /tmp. Keep files in the workspace.",
    r"docker\.sock|connect to (the Docker daemon|bus)|\(publickey|open display": (
        "Commands cannot reach the user's Docker, services, SSH keys or screen."
    ),
}
_OFFLINE = r"(?i)name resolution|resolve host|ENOTFOUND|EAI_AGAIN|is unreachable|conn\w* ?refused|connect to "
_READY = r"(?i)\b(?:ready|listening|serving|started|(?:is|server) (?:running|up))\b"
_LISTENING = (
    r"(?i)\b(?:listening|serving|local:|(?:running|server) (?:on|at)\b).*?"
    r"(?:\bport |(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):)(\d{2,5})\b"
)
_NO_INPUT = r"EOFError|/dev/tty|[Nn]ot a (tty|TTY|terminal)|Inappropriate ioctl"


def on_processes(script: str, outcome: Outcome, *, is_job: bool) -> str:
    """Say what became of a server, or of whatever else was meant to go on."""
    if outcome.ending == "timeout" and not is_job:
        return advice("A server needs background, which keeps it running as a job.").strip()
    *started, rest = _LONE_AMPERSAND.split(_QUOTED.sub("_", script))
    if started and outcome.ending == "exited" and not re.search(r"\b(wait|p?kill)\b", rest):
        ways = (
            "To keep it running, leave out the & and set background.",
            "Without the &, get_job follows it.",
        )
        return "What was started with & ended with the command." + advice(*ways)
    return ""


def without_ampersand(script: str) -> str:
    """Return the one command that the script puts in the background, or else nothing."""
    found = re.fullmatch(r"(?:nohup +)?([^&;|\n\"]+?) *&", script.strip())
    return found[1] if found else ""


def on_git(script: str, outcome: Outcome, settings: Settings) -> str:
    text = _ends(outcome.stdout, outcome.stderr)
    # Of git's commands that write, stash alone does not say why it could not.
    silent = settings.sandbox_git != "write" and re.search(r"\bgit +stash\b(?! +(list|show))", script)
    if "ot a git repository" in text:
        note = "Commands cannot see a git folder outside the workspace, as in a worktree or a subfolder."
        return note + advice("git_status_diff and git_log can.", "git_status_diff can.")
    if silent or re.search(_GIT_REFUSED, text):
        tools = [way for words, way in _GIT_TOOLS.items() if re.search(rf"\bgit +({words})(\s|$)", script)]
        way = advice(*tools[:1] or ["If you meant to commit, use git_commit_checkpoint."])
        return f".git is read-only for commands, unless the user sets MCP_SANDBOX_GIT=write.{way}"
    return ""


def on_isolation(script: str, outcome: Outcome, settings: Settings) -> str:
    # A file that is missing from the workspace is missing in a terminal too.
    text = _ends(outcome.stdout, outcome.stderr).replace(str(settings.base_dir), ".")
    if re.search(_NO_INPUT, text):
        return "Commands have no input and no terminal." + advice(
            "To answer prompts, use run_command with interactive, and then send_to_job."
        )
    if "No such process" in text or re.match(r"\s*(pkill|killall|pgrep)\b", script):
        return "A command sees only its own processes." + advice("stop_job ends a job.")
    if not settings.sandbox_network and re.search(_OFFLINE, text):
        return "MCP_SANDBOX_NETWORK is off, so a command reaches no server but those that it starts itself."
    # What went through the proxy has a remark of its own, or was allowed.
    if settings.sandbox_network == "internet" and not outcome.trail.hosts and re.search(_OFFLINE, text):
        return (
            "Commands have their own localhost, and reach other hosts only through an HTTP proxy. "
            "The user can open a local port in MCP_SANDBOX_HOSTS."
        )
    return next((note for sign, note in _DIFFERENCES.items() if re.search(sign, text)), "")


def announced_port(output: Output) -> str:
    """Return the port that the last lines name as a server's own, or else nothing."""
    found = re.search(_LISTENING, "\n".join(_ends(output).strip().splitlines()[-8:]))
    return found[1] if found else ""


def says_ready(output: Output) -> bool:
    return bool(re.search(_READY, _ends(output).strip().rpartition("\n")[2]))


def _ends(*outputs: Output) -> str:
    """Return the end of each output, with lines that are short enough for any pattern."""
    ends = b"\n".join((output.head + output.tail)[-_END_BYTES:] for output in outputs)
    return "\n".join(line[-500:] for line in ends.decode("utf-8", "replace").split("\n"))
