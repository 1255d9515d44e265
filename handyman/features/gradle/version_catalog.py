"""Edits a version catalog, keeping its comments and layout."""

import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from handyman.errors import ToolError
from handyman.features.gradle.dependency import Dependency, alias_parts

_CONSTRAINTS = ("strictly", "require", "prefer")


def aliases(path: str, text: str, module: str) -> list[str]:
    """Return the catalog's aliases for `module`."""
    libraries = _checked(path, text).get("libraries", {})
    return [key for key, entry in libraries.items() if _module(entry) == module]


def with_library(path: str, text: str, wanted: Dependency) -> tuple[str, str]:
    """Add or update a library, and return the new text and a remark. `text` has LF line endings."""
    _checked(path, text)
    final_newline = "\n" if text and not text.endswith("\n") else ""
    try:
        catalog = tomlkit.parse(text + final_newline)
        if key := _key(catalog.get("libraries", {}), wanted.alias):
            remark = _update(catalog, key, wanted)
            edited = catalog.as_string()
        else:
            remark, key = "", _add(catalog, wanted)
            edited = _with_entry_raised(text, catalog.as_string(), key)
        # With a table that is spread over the file, tomlkit can write what is no longer TOML.
        tomllib.loads(edited)
    except (TOMLKitError, ValueError):
        raise ToolError(
            f"{path} is laid out in a way that this tool cannot edit. Edit it yourself."
        ) from None
    return edited.removesuffix(final_newline), remark


def _checked(path: str, text: str) -> dict[str, Any]:
    """Parse and check a catalog with tomllib, since tomlkit lets some mistakes pass until it edits them."""
    try:
        catalog = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"{path} is not valid TOML: {error}. Fix it first.") from None
    for table in ("versions", "libraries", "plugins"):
        if not isinstance(catalog.get(table, {}), dict):
            raise ToolError(f"In {path}, {table} must be a table: [{table}].")
    return catalog


def _with_entry_raised(before: str, after: str, key: str) -> str:
    """Move new entries up, since tomlkit appends them below the comment that introduces the next table."""
    old, lines = set(before.split("\n")), after.split("\n")
    new = [n for n, line in enumerate(lines) if line not in old and line.lstrip().startswith(f"{key} = ")]
    for index in new:
        above = index
        while above and lines[above - 1].lstrip()[:1] in ("", "#"):
            above -= 1
        lines.insert(above, lines.pop(index))
    return "\n".join(lines)


def _add(catalog: Any, wanted: Dependency) -> str:
    """Add the library, and return its key."""
    # In TOML a dot would make a table.
    key = wanted.alias.replace(".", "-")
    version = f'version = "{wanted.version}"'
    if _key(catalog.get("versions", {}), key) is None:
        catalog.setdefault("versions", tomlkit.table())[key] = wanted.version
        version = f'version.ref = "{key}"'
    entry = tomlkit.value(f'{{ group = "{wanted.group}", name = "{wanted.name}", {version} }}')
    catalog.setdefault("libraries", tomlkit.table())[key] = entry
    return key


def _update(catalog: Any, key: str, wanted: Dependency) -> str:
    entry = catalog["libraries"][key]
    if (module := _module(entry)) != wanted.module:
        raise ToolError(f"The alias '{key}' stands for {module} already. Choose another alias.")
    if isinstance(entry, str):
        _set(catalog["libraries"], key, f"{module}:{wanted.version}")
        return ""
    versions = catalog.get("versions", {})
    entries = [*catalog["libraries"].values(), *catalog.get("plugins", {}).values()]
    shared = _key(versions, _reference(entry))
    if shared is None:
        _set(entry, "version", wanted.version)
    elif sum(_key([shared], _reference(other)) is not None for other in entries) == 1:
        _set(versions, shared, wanted.version)
    elif versions[shared] != wanted.version:
        # Raising the shared version would change libraries that the call did not name.
        rest = [f"{name} = {tomlkit.item(entry[name]).as_string()}" for name in entry if name != "version"]
        catalog["libraries"][key] = tomlkit.value(f'{{ {", ".join(rest)}, version = "{wanted.version}" }}')
        return f"Others share the version '{shared}' and keep it; {key} now has its own."
    return ""


def _set(table: Any, key: str, version: str) -> None:
    old = table.get(key)
    if isinstance(old, Mapping) and "ref" not in old:
        constraints = [name for name in _CONSTRAINTS if name in old]
        if len(constraints) != 1:
            raise ToolError("This library's version has several constraints. Edit the catalog itself.")
        _set(old, constraints[0], version)
    elif old != version:
        table[key] = version


def _module(entry: Any) -> str:
    if isinstance(entry, Mapping):
        return str(entry.get("module") or f"{entry.get('group')}:{entry.get('name')}")
    return ":".join(str(entry).split(":")[:2])


def _reference(entry: Any) -> str:
    version = entry.get("version") if isinstance(entry, Mapping) else None
    return str(version.get("ref", "")) if isinstance(version, Mapping) else ""


def _key(keys: Any, alias: str) -> str | None:
    parts = alias_parts(alias)
    return next((key for key in keys if alias_parts(key) == parts), None)
