"""Reading what a model writes: calls in its text, and its thinking."""

import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from handyman.bridge.call_formats import FORMATS, MARKERS
from handyman.bridge.reply_stream import Speech
from handyman.bridge.text_calls import recover
from handyman.features.llm.literals import as_arguments
from handyman.features.llm.thinking import ThinkingFilter

CALL = '{"name": "read_file", "arguments": {"path": "a"}}'
CODE_LIKE = st.lists(st.sampled_from([*"x<>{}:,\n\\'", '"', "\\n", "</b>", "key:"])).map("".join)
is_tool = "read_file".__eq__

ARGUMENTS = '{"path": "a"}'
GEMMA = '<|tool_call>call:read_file{path:<|"|>a<|"|>}<tool_call|>'
DSML = (
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n'
    '<｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜function_calls>"
)
DEEPSEEK = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
QWEN = "<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>"
GLM = "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>"

# The samples follow each family's chat template, or Ollama's parser for it.
SAMPLES = {
    "Qwen3, Granite, Llama, SmolLM": [f"<tool_call>\n{CALL}\n</tool_call>", f"<|tool_call|>[{CALL}]"],
    "SmolLM3, when it copies the tag of its tool list": [f"<tools>\n{CALL}\n</tools>"],
    "Qwen3-Coder": [QWEN],
    "Llama's function tag": [f"<function=read_file>{ARGUMENTS}</function>"],
    "Mistral": [
        f"[TOOL_CALLS]read_file[ARGS]{ARGUMENTS}",
        f"[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}",
    ],
    "GLM": [GLM, GLM.replace("\n", "")],
    "Gemma 3": ['```tool_code\nread_file(path="a")\n```', f"```tool_code\n{CALL}\n```"],
    "Gemma 4": [GEMMA, f"{GEMMA}<|tool_response>"],
    "DeepSeek R1 and V3.1": [
        DEEPSEEK.format(f"read_file<｜tool▁sep｜>{ARGUMENTS}"),
        DEEPSEEK.format(f"function<｜tool▁sep｜>read_file\n```json\n{ARGUMENTS}\n```"),
    ],
    "DeepSeek V3.2": [DSML],
    "gpt-oss": [
        f"<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
        f"<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>{ARGUMENTS}",
        f"commentary to=functions.read_file json{ARGUMENTS}",
        f"<|channel|>analysis to=functions.read_file code<|message|>{ARGUMENTS}",
    ],
    "LFM2, Olmo, Llama": [
        '<|tool_call_start|>[read_file(path="a")]<|tool_call_end|>',
        '<function_calls>read_file(path="a")</function_calls>',
    ],
}
WRITTEN_CALLS = [
    *(sample for family in FORMATS for sample in SAMPLES[family]),
    f"read_file[ARGS]{ARGUMENTS}",
    f"read_file{ARGUMENTS}",
    CALL,
    f"[{CALL}]",
    f"```json\n{CALL}\n```",
    f"```\n{json.dumps(json.loads(CALL), indent=2)}\n```",
    f"<tool_call>[{CALL}]",
    f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    f"[TOOL_CALLS] [{CALL}]</s>",
    f"<tool_call>{CALL}</tool_call><|im_end|>",
    f'{{"tool_calls": [{{"id": "1", "function": {CALL}}}]}}',
    '<|python_tag|>{"name": "read_file", "parameters": {"path": "a"}}',
    "<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
    '{"type": "function", "function": {"name": "read_file", "arguments": "{\\"path\\": \\"a\\"}"}}',
    "{'tool': 'read_file', 'args': {'path': 'a',},}",
]
ANSWERS = [
    "Use read_file(path) for that.",
    'print("a")',
    '{"name": "Ada", "arguments": {}}',
    '{"name": "read_file", "size": 3}',
    '{"name": "read_file", "description": "Read.", "parameters": {}}',
    'Set {"debug": true} in it, or body{color: red}, or {"a": ...}.',
    f'{{"example":\n{CALL}\n}}',
    "Qwen wraps a call in `<tool_call>` tags.",
    "[1] A footnote, a < b, and\n```python\nx = [1]\n```",
    "[" * 500,
    'Call it so:\n```python\nread_file(path="a")\n```',
    "<p>Use <code>read_file</code>, or `<read_file path=a>`.</p>",
]


def found(text):
    return [(call.name, as_arguments(call.arguments)) for call in recover(text, is_tool).calls]


def spoken(text, size):
    """What is said while the text arrives, and what is said in all."""
    said = []
    speech = Speech(said.append, is_tool)
    for at in range(0, len(text), size):
        speech.add(text[at : at + size])
    early = "".join(said)
    speech.finish(recover(text, is_tool).text)
    return early, "".join(said)


@pytest.mark.parametrize("prose", ["", "I will look.\n\n"])
@pytest.mark.parametrize("written", WRITTEN_CALLS)
def test_each_family_s_way_of_writing_a_call_is_read_and_not_shown(prose, written):
    assert found(prose + written) == [("read_file", {"path": "a"})]
    assert not recover(prose + written, is_tool).in_prose
    for size in (1, 4, 1000):
        assert spoken(prose + written, size)[1] == prose.strip()


@pytest.mark.parametrize("written", ['read_file(path="a", all=true)', "[read_file(path='a', all=True)]"])
def test_a_reply_that_is_a_python_call_is_one(written):
    assert found(written) == [("read_file", {"path": "a", "all": True})]
    assert spoken(written, 1)[1] == ""


@pytest.mark.parametrize(
    "written",
    [
        f"{CALL}\n{CALL}",
        f"<tool_call>{CALL}</tool_call> and " * 2,
        GEMMA * 2,
        GLM * 2,
        QWEN * 2,
        DSML * 2,
        '<function_calls>read_file(path="a")\nread_file(path="b")</function_calls>',
        DEEPSEEK.format(
            "<｜tool▁call▁end｜><｜tool▁call▁begin｜>".join([f"read_file<｜tool▁sep｜>{ARGUMENTS}"] * 2)
        ),
    ],
)
def test_several_calls_are_all_found(written):
    assert len(found(written)) == 2


@pytest.mark.parametrize("answer", ANSWERS)
def test_an_answer_that_only_resembles_a_call_stays_an_answer(answer):
    assert recover(answer, is_tool) == (answer, (), False, False)
    assert spoken(answer, 1)[1] == answer


def test_a_value_that_holds_a_closing_tag_is_not_cut_there():
    frame = "<function=read_file><parameter=path>a{}b</parameter></function>"
    assert found(frame.format("</function>")) == [("read_file", {"path": "a</function>b"})]
    assert recover(frame.format("</parameter>"), is_tool).garbled


@pytest.mark.parametrize(
    "written",
    [
        "<function=read_file><parameter=path>a\n<parameter=query>b</parameter></function>",
        "<function=read_file><parameter=path>a</parameter><parameter=query>b\n</function>",
        "<function=read_file><parameter=path>a</parameter><parameter=path>b</parameter></function>",
        GLM.replace("</arg_value>", "<arg_key>query</arg_key><arg_value>b</arg_value>"),
        GEMMA.replace("a<", 'a,query:<|"|>b<'),
        "call:read_file{path:a}",
        "read_file<arg_key>path</arg_key>",
        "<|channel|>commentary to=functions.read_file<|message|>path a",
        "read_file(path=open('x').read())",
        'read_file("a")',
        '```json\n{"name": "read_file", "arguments": {"path": "a"\n```',
        '{"name": "read_file", "arguments": {"path": <the file>}}',
        f'{CALL}, "line_start": 3}}',
        '```python\nread_file(path="a")\n```',
        "<read_file>\n<path>a</path>\n</read_file>",
        '<minimax:tool_call>\n<invoke name="read_file">\n<parameter name="path">a</parameter>\n</invoke>',
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|sep|>{ARGUMENTS}",
        "<start_function_call>call:read_file{path:<escape>a<escape>}<end_function_call>",
        f"read_file\n{ARGUMENTS}",
        f'{{"read_file": {ARGUMENTS}}}',
    ],
)
def test_a_call_without_one_certain_reading_is_neither_run_nor_shown(written):
    assert recover(written, is_tool) == ("", (), True, False)
    assert spoken(written, 1)[1] == ""


def test_a_python_call_that_ends_a_reply_is_not_shown():
    assert recover('I will look.\n[read_file(path="a")]', is_tool) == ("I will look.", (), True, False)


def test_arguments_that_go_on_after_their_object_are_not_read_in_part():
    assert found(CALL[:-1] + ', "line_start": 3}') == [("read_file", None)]
    assert found(CALL[:-1] + ', "id": "3"}') == [("read_file", {"path": "a"})]


@pytest.mark.parametrize(
    "frame", ["I will use {}", "I will use `{}` for it.", "I will use\n```json\n{}\n```\nIt reads a file."]
)
def test_a_call_among_words_is_found_and_marked_as_such(frame):
    assert found(frame.format(CALL)) == [("read_file", {"path": "a"})]
    assert recover(frame.format(CALL), is_tool).in_prose
    assert spoken(frame.format(CALL), 1)[1] == "I will use"


@given(st.text() | CODE_LIKE, st.sampled_from([QWEN, GLM, GEMMA, DSML]))
def test_a_value_between_tags_arrives_unchanged_and_a_call_cut_short_has_all_of_it_or_never_runs(
    value, sample
):
    written = re.sub(r"(?<=[>\n])a(?=[<\n])", lambda _: value, sample)
    whole = [("read_file", {"path": value})]
    assert found(written) == whole
    for end in range(len(written)):
        assert found(written[:end]) in ([], whole)


def test_gemma_s_values_keep_their_types():
    written = '<|tool_call>call:read_file{n:-1.5,all:true,of:[<|"|>a:{<|"|>,{k:<|"|><|"|>}]}<tool_call|>'
    assert found(written) == [("read_file", {"n": -1.5, "all": True, "of": ["a:{", {"k": ""}]})]


def test_ordinary_words_and_code_are_shown_as_they_arrive():
    answer = "See [1], where a < b:\n```python\nx = 1\n```\nThat is all."
    assert spoken(answer, 1)[0] == answer


@given(st.text() | st.sampled_from(WRITTEN_CALLS), st.sampled_from(["{}", "<tool_call>{}</tool_call>"]))
def test_an_argument_arrives_unchanged_and_a_call_cut_short_never_runs(content, frame):
    written = json.dumps({"name": "read_file", "arguments": {"content": content}}, ensure_ascii=False)
    assert found(frame.format(written)) == [("read_file", {"content": content})]
    for end in range(len(written)):
        assert found(frame.partition("{")[0] + written[:end]) == []


FRAMES = [
    '<tool_call>{{"name": "read_file", "arguments": {{"content": {}}}}}</tool_call>',
    '{{"name": "read_file", "arguments": {{\n"content": {},\n}}}}',
    "read_file(content={})",
]
CODE = st.lists(st.sampled_from([*"x #=()\"'", '""', "\\d", "\\1", "\\a", "é"])).map("".join)


@given(CODE, st.sampled_from(FRAMES))
@example('print("")', FRAMES[0])
@example('color = "#fff"', FRAMES[1])
@example("(\\d) \\1", FRAMES[2])
def test_a_value_that_was_not_escaped_arrives_as_written_or_not_at_all(code, frame):
    written = frame.format(f'"x{code}x"')
    assert found(written) in ([], [("read_file", {"content": f"x{code}x"})])


@given(st.dictionaries(st.from_regex("[a-z]_", fullmatch=True), st.text() | st.integers() | st.booleans()))
@example({"a_": "\\1 # \\\\a \"\" ''", "b_": ""})
def test_arguments_that_are_written_as_python_arrive_unchanged(arguments):
    keywords = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    for written in (f"read_file({keywords})", repr({"name": "read_file", "arguments": arguments})):
        assert found(written) == [("read_file", arguments)]


def test_raw_and_triple_quoted_strings_are_read_and_a_name_given_twice_is_not():
    written = '''read_file(a=r"\\1", b="""x = "" # y""")'''
    assert found(written) == [("read_file", {"a": "\\1", "b": 'x = "" # y'})]
    assert found("read_file(a=1, a=2)") == found('read_file(**{"a": 1})') == []


PIECES = st.sampled_from(
    [
        *"{}[]'\"\\\n :,(=)#\0é",
        *MARKERS,
        *("```", "</tool_call>", "</function>", "<parameter=a>", "</parameter>", ">", "[ARGS]"),
        *("read_file", '"name"', '"arguments"', "true", "1e999", "9" * 400 + "+1j", CALL),
    ]
)


@given(st.lists(PIECES).map("".join).map(str.strip), st.integers(1, 9))
def test_any_text_is_either_calls_or_shown_whole(text, size):
    recovered = recover(text, is_tool)
    shown = spoken(text, size)[1]
    assert recovered.calls or recovered.garbled or shown == recovered.text == text
    assert not (recovered.calls and recovered.garbled)


@given(st.sampled_from(WRITTEN_CALLS), st.integers(0, 100), st.integers(0, 3), PIECES)
@example("{'name': 'read_file', 'args': {'a': }}", 36, 0, "9" * 400 + "+1j")
def test_a_call_that_is_damaged_anywhere_gives_arguments_that_can_be_sent_or_none(written, at, lost, piece):
    for name, arguments in found(written[:at] + piece + written[at + lost :]):
        assert isinstance(name, str)
        assert arguments is None or json.dumps(arguments, allow_nan=False).startswith("{")


@given(
    st.sampled_from(["", "<think>{}</think>", "\n<thinking>{}</thinking>\n\n", "[THINK]{}[/THINK]"]),
    st.text("ab<>/ \n"),
    st.sampled_from(["Yes.", "<b>Yes</b>", "<thin", "Write <think> and </think>.", "End with `</think>`."]),
    st.integers(1, 9),
)
def test_thinking_is_removed_however_the_stream_is_split(frame, thought, answer, size):
    text, thinking = frame.format(thought) + answer, ThinkingFilter()
    shown = "".join(thinking.add(text[at : at + size]) for at in range(0, len(text), size))
    assert thinking.answer() == answer
    assert answer.startswith(shown)
