import asyncio
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handyman.features.guards import syntax
from handyman.features.guards.syntax import new_fault
from handyman.services import Services
from handyman.settings.load import load_settings
from tests.harness import PATIENCE, ROOT, Site

NEWER_PYTHON = '''\
lazy import os
type Pair[T = int] = tuple[T, T]
class Box[T: (int, str), *Ts]:
    def get[
        U,
    ](self, d):
        try:
            return f"{d["a"]:>{d["b"]}} {"\\n".join(d)}" + t"{d!r}" + f"{
                d  # It's fine.
            }"
        except KeyError, OSError:
            return f"""{f"{d:'>9}"}"""
'''


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site").resolve())
    services = Services(load_settings(environ=site.environment()))
    with pytest.MonkeyPatch.context() as patch:
        # A busy machine must not turn a verdict into silence.
        patch.setattr(syntax, "_SECONDS", PATIENCE)
        yield services
    asyncio.run(services.aclose())


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("a.py", "x = 1\ndef f(a:\n    pass\n", "line 2: '(' was never closed"),
        ("a.py", "if x:\r\npass\r\n", "line 2: expected an indented block after 'if' statement on line 1"),
        ("a.py", NEWER_PYTHON + "x = [1\n", "line 13: '[' was never closed"),
        ("a.py", "try:\n    pass\nexcept A, B as e:\n    pass\n", "line 3: invalid syntax"),
        ("package.json", '{\n"a": 1,\n}\n', "line 2: no comma may come before '}'"),
        ("a.json", '{\n"a": 1\n"b": 2\n}', "line 2: a comma, quote or closing bracket is missing"),
        ("a.json", '{\n"a": [1]\n', "line 2: the text ends before its brackets are closed"),
        ("tsconfig.json", '/* a\nb */ {\n"a": "b\n}', "line 3: a string is not closed, or holds a raw tab"),
        ("a.jsonl", '{"a": 1}\n\n{"a": }\n', "line 3: expecting value"),
        ("a.toml", "a = 1\nb = \n", "line 2: invalid value"),
        ("a.toml", "[error]\n[error]\n", "line 2: invalid syntax"),
        ("a.yml", 'a: ${{ b }}\nc: "d\ne: f\n', "line 2: found unexpected end of stream while scanning a"),
        ("a.yaml", "a:\n  b: 1\n c: 2\n", "line 3: "),
        ("a.js", "f(1;\ng(2);\n", "line 1: '(' was never closed"),
        ("a.ts", "let a = 1;\nlet b = 'c;\n", "line 2: the quote ' was never closed"),
        ("a.tsx", "const a = <b>it's</b>;\n}\n", "line 2: '}' closes nothing"),
        ("A.java", "class A {\n  void f() {\n    if (a) {\n      g();\n  }\n}\n", "line 3: '{' was never"),
        ("a.go", "package a\n\nfunc f() {\n\tg(1\n}\n", "line 4: '(' was never closed"),
        ("a.rs", "fn f<'a>(a: &'a str) {\n    g([1);\n}\n", "line 2: '[' was never closed"),
        ("a.kt", "fun f() {\n    g(1\n}\n", "line 2: '(' was never closed"),
    ],
)
def test_a_new_fault_is_named_and_an_old_one_is_not(services, path, text, said):
    assert new_fault(services, path, None, text).startswith(said)
    assert new_fault(services, path, "\n", text).startswith(said)
    assert new_fault(services, path, text, "\n" + text) == ""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", NEWER_PYTHON),
        ("a.py", "a = [*b for b in c]\n"),
        ("a.py", '\ufeff# coding: latin-1\na = "\\d\udce9" if 1else 2\n'),
        ("a.json", '\ufeff{"a": ' + "1" * 5000 + "}"),
        ("a.json", ""),
        ("log.json", '{"a": 1}\n{"a": 2}\n'),
        ("tsconfig.base.json", '{\n// a\n"b": ["http://c/*", /* d */],\n}'),
        (".vscode/settings.json", "// Nothing yet.\n"),
        ("app/devcontainer.json", '{"a": 1,}'),
        ("a.toml", "a = {\n  b = 1,\n}\n"),
        ("a.yaml", "a: !Ref b\n---\nc: !!python/name:d.e\nf: *elsewhere\n"),
        ("a.yaml", "{{- if .Values.a }}\na: 1\n{{- end }}\n"),
        ("a.yaml", "a: {{ b }}-c\n"),
        ("a.yml", "version: @project.version@\n"),
        ("a.js", "// @flow\nexport function f<T>(a: () => T): void {} // :)\n"),
        ("a.ts", "export type * from 'a'; // :)\ninterface A<in out T> {}\n"),
        ("A.java", "import module java.base;\nclass A { A() { f(); super(); } }\n"),
        ("a.go", "package a\n\nvar b = new(1 + 2)\n"),
        ("a.txt", "((("),
    ],
)
def test_valid_text_raises_no_alarm(services, capfd, path, text):
    assert new_fault(services, path, None, text) == ""
    assert capfd.readouterr() == ("", "")


def test_a_second_value_breaks_a_json_file(services):
    said = new_fault(services, "a.json", '{"a": 1}\n', '{"a": 1}\n{"b": 2}\n')
    assert said == "line 2: text follows the end of the JSON value"


@pytest.mark.parametrize("name", ["Shop.java", "Shop.kt", "shop.go", "shop.js", "shop.rs", "shop.ts"])
def test_the_last_brace_is_missed(services, name):
    text = (ROOT / "tests/features/code/samples" / name).read_text()
    assert new_fault(services, name, None, text) == ""
    assert "'{' was never closed" in new_fault(services, name, text, "".join(text.rsplit("}", 1)))


def test_what_is_too_large_deep_or_slow_gets_no_verdict(services, monkeypatch):
    assert new_fault(services, "a.py", None, "x = 1\n" * 400_000 + "(") == ""
    assert new_fault(services, "a.json", None, "[" * 500_000) == ""
    with monkeypatch.context() as patch:
        patch.setattr(syntax, "_SECONDS", 0)
        assert new_fault(services, "a.py", None, "x = 1\n" * 100_000 + "(") == ""
    assert new_fault(services, "a.py", None, "(") == "line 1: '(' was never closed"


def test_an_unknown_type_needs_no_service():
    assert new_fault(None, "notes.txt", "a", "(") == ""


VALUES = st.recursive(
    st.text('a/*,]"\\') | st.integers(), lambda inner: st.lists(inner, max_size=3), max_leaves=6
)


@settings(max_examples=40)
@given(VALUES)
def test_json_with_comments_is_read_whatever_its_strings_hold(services, value):
    text = f'// "\n[{json.dumps(value)}, /* ] */ ]'
    assert new_fault(services, "a.jsonc", None, text) == ""
    assert new_fault(services, "a.jsonc", text, text[:-1]).startswith("line 2: ")


@settings(max_examples=150)
@given(
    st.sampled_from(["py", "json", "jsonc", "jsonl", "toml", "yaml", "js", "tsx", "go", "rs", "java", "kt"]),
    st.lists(st.sampled_from([*"()[]{}\"'`\\\n\r\0\t :=#a\udc80\x85", "f'", "${", "error"]), max_size=12),
)
def test_any_text_gets_one_calm_line(services, suffix, pieces):
    said = new_fault(services, f"a.{suffix}", None, "".join(pieces))
    assert re.fullmatch(r"(line [1-9]\d*: .+)?", said)
    assert not re.search("fail|error|exception", said, re.IGNORECASE)
