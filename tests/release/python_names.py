"""The public Python names, and a description of each that can be stored and compared."""

import ast
import inspect
import pkgutil
import textwrap
import typing

# These are the names that docs/toolboxes.md and docs/bridge.md offer, and those that the docs' examples,
# tools/editing.py and tools/shell.py, import. A module stands for all that it defines or exports. `name()`
# stands for the class that the function returns, which may move or be renamed but must keep its members.
PUBLIC = (
    "handyman.bridge",
    "handyman.bridge.MCPBridge.conversation()",
    "handyman.cli.main.main",
    "handyman.content",
    "handyman.errors",
    "handyman.sandbox.jobs.Jobs",
    "handyman.sandbox.jobs.Jobs.get()",
    "handyman.sandbox.jobs.Work",
    "handyman.sandbox.jobs.time_limit",
    "handyman.sandbox.runner.Command",
    "handyman.sandbox.runner.Sandbox",
    "handyman.sandbox.runner.Sandbox.run()",
    "handyman.sandbox.runner.shell",
    "handyman.services.Context",
    "handyman.text.diff.short_diff",
    "handyman.text.edits",
    "handyman.text.lines.line_count",
    "handyman.text.wording.count",
    "handyman.workspace.actions",
    "handyman.workspace.editor.Document",
    "handyman.workspace.editor.Editor",
    "handyman.workspace.editor.Plan",
    "handyman.workspace.paths.Workspace",
)
_PUBLIC_DUNDERS = ("__aenter__", "__aexit__")


def describe_all():
    found = {}
    for name in PUBLIC:
        value = resolve(name)
        if inspect.ismodule(value):
            found |= {f"{name}.{member}": describe(f"{name}.{member}") for member in _exported(value)}
        else:
            found[name] = describe(name)
    return found


def resolve(name):
    value = pkgutil.resolve_name(name.removesuffix("()"))
    return typing.get_type_hints(value)["return"] if name.endswith("()") else value


def describe(name):
    """Map "" to the signature of a function or a constructor, and a class's members to theirs.

    An attribute or a property has the signature None.
    """
    value = resolve(name)
    if not inspect.isclass(value):
        return {"": _signature(value)}
    constructed = inspect.isfunction(value.__init__) and not name.endswith("()")
    found = {"": _signature(value)} if constructed else {}
    for member in sorted(_members(value)):
        attribute = getattr(value, member, None)
        is_method = inspect.isroutine(attribute) and member not in typing.get_type_hints(value)
        found[member] = _signature(attribute) if is_method else None
    return found


def accepts_every_call(now, released):
    """True if every call that fitted the released signature fits this one, with the same meaning."""
    if now is None or released is None:
        return now == released
    (now_async, now), (was_async, released) = _parse(now), _parse(released)
    positional = [name for name, (by_position, _) in now.items() if by_position]
    was_positional = [name for name, (by_position, _) in released.items() if by_position]
    return (
        now_async == was_async
        and released.keys() <= now.keys()
        and positional[: len(was_positional)] == was_positional
        and all(name in released and released[name][1] for name, (_, required) in now.items() if required)
    )


def _exported(module):
    own = (
        name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
    )
    return sorted(name for name in getattr(module, "__all__", own) if not name.startswith("_"))


def _members(cls):
    names = set()
    for base in cls.__mro__:
        if base.__module__.startswith("handyman"):
            source = ast.parse(textwrap.dedent(inspect.getsource(base)))
            assigned = (
                node.attr
                for node in ast.walk(source)
                if isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            )
            names.update(vars(base), inspect.get_annotations(base), assigned)
    return {name for name in names if not name.startswith("_") or name in _PUBLIC_DUNDERS}


def _signature(function):
    """Return text such as `async (path, limit=..., *, force=...)`."""
    parameters = [
        parameter.replace(
            annotation=parameter.empty,
            default=parameter.empty if parameter.default is parameter.empty else ...,
        )
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    text = str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")
    return f"async {text}" if inspect.iscoroutinefunction(function) else text


def _parse(signature):
    """Return whether it is async, and for each parameter whether it is positional and required."""
    parameters, by_position = {}, True
    for word in filter(None, signature.removeprefix("async ").strip("()").split(", ")):
        if word.startswith("*"):
            by_position = False
            if word != "*":
                # No caller sees the name of *args or **kwargs, so the stars stand for it.
                parameters["**" if word.startswith("**") else "*"] = (False, False)
        else:
            parameters[word.removesuffix("=...")] = (by_position, not word.endswith("=..."))
    return signature.startswith("async "), parameters
