from collections import Counter

import pytest

from tests.workspace.edits.corpus import cases
from tests.workspace.edits.written import HELD_OUT, TUNED


def test_near_misses_land_right_or_are_refused_and_none_lands_wrong(site, server):
    """`pytest -s` shows the figures."""
    outcomes, wrong = Counter(), []
    for case in cases(seed=1, each=10):
        site.write("f", case.before)
        answer = server.call(case.tool, path="f", **case.arguments)
        assert "Internal error" not in answer.text
        if answer.is_error:
            assert site.read("f") == case.before
            outcomes["missed" if case.after else "refused as it should be"] += 1
        elif site.read("f") == case.after:
            outcomes["right"] += 1
        else:
            wrong.append((case.slip, case.arguments, answer.text))
    print(dict(outcomes), "wrong:", len(wrong))
    assert wrong == []
    assert outcomes.total() >= 200
    assert outcomes["refused as it should be"] >= 40
    assert outcomes["right"] >= 0.95 * (outcomes["right"] + outcomes["missed"])


@pytest.mark.parametrize(
    ("title", "written"), [("tuned", TUNED), ("held out", HELD_OUT)], ids=["tuned", "held out"]
)
def test_each_written_near_miss_lands_as_meant_or_is_refused_with_its_cause(site, server, title, written):
    """`pytest -s` shows the figures."""
    overall, layout = Counter(), Counter()
    for case in written:
        site.write("f", case.before)
        answer = server.call(case.tool, path="f", **case.arguments)
        assert answer.is_error == bool(case.refusal), (case.name, answer.text)
        assert case.refusal in answer.text, case.name
        assert site.read("f").decode() == (case.before if case.refusal else case.after), case.name
        outcome = "right" if not answer.is_error else "missed" if case.meant else "refused as it should be"
        overall[outcome] += 1
        layout[outcome] += not case.other_slip
    print(f"\n{title}: {dict(overall)}; slips of layout alone: {dict(layout)}")
