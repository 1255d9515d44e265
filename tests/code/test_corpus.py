from collections import Counter

from tests.code.corpus import cases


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
