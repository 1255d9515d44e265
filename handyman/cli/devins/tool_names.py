"""Which tool a script means by a name."""

from handyman.cli.devins.devin_file import Call, ScriptError
from handyman.registry.catalogue import Catalogue


def resolve(call: Call, catalogue: Catalogue) -> str:
    """Return the tool's full name. A child's tool may go by its bare name, if no other tool has it."""
    view = catalogue.view()
    if call.name in view.callable:
        return call.name
    matches = [name for name, tool in view.callable.items() if tool.entry.get("remote") == call.name]
    if len(matches) > 1:
        raise ScriptError(call.line, f"/{call.name} could be {' or '.join(matches)}. Use the full name.")
    if not matches:
        withheld = (name for name, tool in catalogue.tools.items() if tool.entry.get("remote") == call.name)
        raise ScriptError(call.line, catalogue.why_not(next(withheld, call.name), view))
    return matches[0]
