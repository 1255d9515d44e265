import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.errors import ToolError
from handyman.text.jsonfile import STRICT, JsonObject, parse

KEYS = st.text('ab"\\,:{} é\n', max_size=3)
VALUES = st.recursive(
    KEYS | st.integers() | st.none(), lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=3
)


@given(
    st.dictionaries(KEYS, VALUES, max_size=4),
    st.sampled_from([None, 0, 4, "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\n", " \n\n"]),
    KEYS,
    KEYS,
)
def test_an_edit_changes_one_member_and_nothing_else(before, indent, ending, margin, key, value):
    text = (margin + json.dumps(before, indent=indent) + margin).replace("\n", ending)
    changed = JsonObject("file", text).setting(key, value)
    assert list(json.loads(changed.text).items()) == list((before | {key: value}).items())
    rest = changed.without(key)
    assert json.loads(rest.text) == {k: v for k, v in before.items() if k != key}
    assert key in before or rest.text == text
    if ending in text:
        assert not {"\r", "\n"} & set(changed.text.replace(ending, ""))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text", ['{\n"a": 1,\n"a": 2}', "\n\n[]", '{\n"a":\n"b', "{}\n\nx", "{\n\n// why\n}"]
)
def test_damage_is_reported_with_its_line(text, ending):
    with pytest.raises(ToolError, match="file is damaged at line 3"):
        JsonObject("file", text.replace("\n", ending))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ['{\n"a": 1,\n}', "{\n  // why\n}", '{\n"a": 1\n', '{\n"a": "b'])
def test_a_slip_is_named_in_the_words_of_this_pythons_json(text, ending):
    with pytest.raises(json.JSONDecodeError) as own:
        json.loads(text)
    with pytest.raises(ToolError) as refusal:
        JsonObject("file", text.replace("\n", ending))
    cause = f"line {own.value.lineno}: {own.value.msg} (column {own.value.colno})"
    assert str(refusal.value) == f"file is damaged at {cause}. It was left as it is."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": {"a": 1}, "b": "\\"a\\": NaN }"}, {"a": 1,\n"\\u0061": {}}]', '"a" is given twice'),
        ('{"NaN": "Infinity",\n"b": [-Infinity]}', "Infinity is not JSON"),
    ],
)
def test_what_only_the_strict_reading_refuses_is_named_with_its_line(text, cause):
    with pytest.raises(ToolError, match=f"line 2: {cause}"):
        parse("file", text, STRICT)
