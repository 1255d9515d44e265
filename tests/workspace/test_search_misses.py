"""A search that misses still gives a small model something to go on."""

import json
import os
import shutil
import unicodedata

import pytest

from tests.harness import HANDYMAN, looks_failed

CLOSEST = "Lines with most of these words, best first (none has the exact text):"


@pytest.fixture(params=["ripgrep", "fallback"])
def variables(request, site):
    return {} if request.param == "ripgrep" else {"PATH": site.out}


@pytest.fixture
def server(site, variables):
    return site.stdio(**variables)


def find(server, query, **rest):
    answer = server.call("search_files", query=query, **rest)
    assert not looks_failed(answer.result), answer.text
    return answer.text.split("\n")


def test_the_lines_with_most_of_the_words_come_first(site, server):
    site.write("a.md", "The syntax is that of the shell.\nChange your password.\n")
    site.write("b.md", "The password for our Wi-Fi is tulip.\nShe wrote about Gemüse.\n")
    site.write("c.py", "def compute_tax(net):\n    maxRetries = 3\n")
    assert find(server, "wifi password")[:2] == [CLOSEST, "b.md:1:The password for our Wi-Fi is tulip."]
    assert find(server, "the function that computes tax") == [CLOSEST, "c.py:1:def compute_tax(net):"]
    for query in ("max_retries", "max retries", "what is the MAX-RETRY?"):
        assert find(server, query) == [CLOSEST, "c.py:2:    maxRetries = 3"]
    for query in ("who wrote it", "frisches Gemüse"):
        assert find(server, query) == [CLOSEST, "b.md:2:She wrote about Gemüse."]
    assert find(server, "tax computed", path="c.py") == [CLOSEST, "c.py:1:def compute_tax(net):"]
    assert find(server, "password wifi", file_glob="a.*") == [CLOSEST, "a.md:2:Change your password."]
    assert find(server, "which of those")[0] == "No matches."
    for exact in ({"case_sensitive": True}, {"pattern_type": "regex"}):
        assert find(server, "wifi password", **exact) == ["No matches."]


def test_a_rare_word_outweighs_a_common_one_and_the_path_counts_a_little(site, server):
    site.write("a.txt", "a value\n" * 5000 + "the value of 4711\n")
    site.write("z.txt", "a zebra\n")
    rows = find(server, "zebra value")
    assert rows[1] == "z.txt:1:a zebra"
    assert len(rows) == 9
    assert find(server, "value 4711")[1] == "a.txt:5001:the value of 4711"
    site.write("cache.ini", "port = 1\n")
    site.write("mail.ini", "port = 2\n")
    assert find(server, "mail port") == [
        "Files with such a name: mail.ini",
        CLOSEST,
        "mail.ini:1:port = 2",
        "cache.ini:1:port = 1",
    ]


def test_a_long_line_is_shown_where_it_has_most_of_the_words(site, server):
    site.write("a.txt", "a key, " + "and so on " * 200 + "the key of the shed is blue\n")
    assert find(server, "shed key")[1].endswith("the key of the shed is blue")


def test_a_rare_word_is_found_among_many_files_with_a_common_one(site):
    for number in range(600):
        site.write(f"a/{number}.txt", "a value\n")
    site.write("z/z.txt", "the value of a zebra\n")
    rows = find(site.stdio(), "zebra value")
    assert rows[1:] == [
        "z/z.txt:1:the value of a zebra",
        "[Not every file was searched for the single words.]",
    ]


def test_a_file_that_is_named_among_other_words_is_shown(site, server):
    site.write("config/deploy.yaml", "bucket: assets\n")
    site.write("server.js", "const config = {};\n")
    assert find(server, "config/deploy.yaml set in")[-1] == "1|bucket: assets"


def test_files_are_found_by_name(site, server):
    site.write("invoices/2026.csv", "1,2\n")
    site.write("app/config.json", "{}\n")
    site.write("todo.md", "Send the invoice.\nRead json.\n")
    assert find(server, "invoice") == [
        "todo.md:1:Send the invoice.",
        "[Files with such a name: invoices/2026.csv]",
    ]
    for query, path in {"*.CSV": "invoices/2026.csv", "config.json": "app/config.json"}.items():
        assert find(server, query) == [
            f"Files with such a name: {path}",
            "The file has:",
            f"1|{site.read(path).decode().strip()}",
        ]
    assert find(server, "zebra") == [
        "No matches.",
        "The files here: todo.md, app/config.json, invoices/2026.csv",
    ]


def test_a_large_project_is_searched_by_name_only_after_a_miss(site, server):
    for number in range(300):
        site.write(f"invoices/{number:03}.csv", "")
    site.write("todo.md", "Send the invoice.\n")
    assert find(server, "invoice") == ["todo.md:1:Send the invoice."]
    assert find(server, "*.csv")[0].endswith("invoices/032.csv and 267 more")
    assert find(server, "zebra") == ["No matches."]


def test_a_pattern_lists_whole_paths_from_any_depth(site):
    for path in ("a/b/c/d/e/Deep.csv", "invoices/2026.csv", "notes.md", "debug.log"):
        site.write(path, "")
    site.write(".gitignore", "*.log\n")
    server = site.stdio()
    listed = lambda pattern, **rest: server.ok("list_files", pattern=pattern, **rest).split("\n")  # noqa: E731
    assert listed("*.csv") == listed(".csv") == ["invoices/2026.csv", "a/b/c/d/e/Deep.csv"]
    assert listed("deep") == listed("*.csv", path="a") == ["a/b/c/d/e/Deep.csv"]
    assert listed("invoice") == ["invoices/2026.csv"]
    assert listed("*.log") == ["debug.log"]
    assert listed("notes.txt") == ["No file name fits notes.txt.", "The closest names: notes.md"]
    assert listed("*.py", path="invoices") == ["No file name fits *.py.", "The files here: invoices/2026.csv"]
    assert listed("*.csv", max_entries=1)[1].startswith("[Cut at 1 entries.")


def test_the_unicode_form_does_not_matter(site, server):
    forms = [unicodedata.normalize(form, "Gemüse") for form in ("NFC", "NFD")]
    lines = [f"a.py:{number}:{form} = 1" for number, form in enumerate(forms, 1)]
    site.write("a.py", "".join(f"{form} = 1\n" for form in forms))
    names = [f"{number}/{form}.txt" for number, form in enumerate(forms)]
    for name in names:
        site.write(name, "leek\n")
    for form in forms:
        assert find(server, form) == [*lines, f"[Files with such a name: {', '.join(names)}]"]
        assert find(server, f"frisches {form}")[2:] == lines
        assert find(server, "leek", file_glob=f"{form}.*") == [f"{name}:1:leek" for name in names]
        assert server.ok("list_files", pattern=form).split("\n") == names
        assert sorted(server.ok("find_symbol", name=form).split("\n")) == lines
    for pattern in (*forms, "Gem.se", "Gem[äü]se"):
        assert server.ok("search_workspace", pattern=pattern).split("\n") == lines


SEARCHES = {
    "search_files": {"query": "Zebra"},
    "search_workspace": {"pattern": "Zebra"},
    "find_symbol": {"name": "Zebra"},
    "get_todos": {},
}
ZEBRA = "class Zebra: pass  # TODO"


def answers(server, **rest):
    return {tool: server.ok(tool, **arguments, **rest) for tool, arguments in SEARCHES.items()}


def test_what_is_only_in_an_ignored_file_is_found(site, server):
    site.write(".gitignore", "scripts/*\n")
    site.write("scripts/deep/a.py", ZEBRA)
    for rest in ({}, {"file_glob": "*.py"}):
        assert set(answers(server, **rest).values()) == {f"scripts/deep/a.py:1:{ZEBRA}"}
    assert find(server, "zebra classes") == [CLOSEST, f"scripts/deep/a.py:1:{ZEBRA}"]


def test_brackets_in_a_glob_may_be_meant_as_they_are(site, server):
    site.write("app/[id]/page.py", ZEBRA)
    assert set(answers(server, file_glob="app/[id]/page.py").values()) == {f"app/[id]/page.py:1:{ZEBRA}"}
    assert (
        server.ok("list_files", pattern="app/[id]/*.py")
        == server.ok("list_files", pattern="*.p[xy]")
        == "app/[id]/page.py"
    )


def test_a_miss_names_only_what_could_hold_the_text(site, server):
    site.write(".gitignore", "*.log\nnode_modules/\n__pycache__/\n")
    for path in ("a.py", "logo.png", "small.log", "__pycache__/a.pyc"):
        site.write(path, "")
    assert not [text for text in answers(server).values() if "Not searched" in text]
    site.write("lease.doc", b"\xd0\xcf\x11\xe0\0")
    site.write("big.log", "x" * 9_000_000)
    site.write("node_modules/b.js", "")
    log, pdf, build = (
        "big.log (ignored by git)",
        "lease.doc (not plain text)",
        "node_modules/ (dependencies or build output)",
    )
    assert {tool: text.split("\n")[0] for tool, text in answers(server).items()} == {
        "search_files": f"No matches. Not searched: {log}; {pdf}; {build}.",
        "search_workspace": f"No matches. Not searched: {log}; {pdf}; {build}.",
        "find_symbol": f"No declaration has that name. Not searched: {log}; {build}.",
        "get_todos": f"None found. Not searched: {log}; {pdf}.",
    }
    assert find(server, "Zebra", path="lease.doc") == [f"No matches. Not searched: {pdf}."]
    assert pdf not in find(server, "Zebra", file_glob="*.py")[0]


def test_a_miss_names_what_cannot_be_read(site, variables):
    site.write("private/a.py", ZEBRA).parent.chmod(0)
    site.write("b.py", ZEBRA).chmod(0)
    # Root reads everything, unless it gives up the right to.
    plain = [shutil.which("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    server = site.stdio(command=[*plain, *HANDYMAN] if os.geteuid() == 0 else HANDYMAN, **variables)
    texts = [*answers(server).values(), server.ok("list_files", pattern="a.py")]
    (site.ws / "private").chmod(0o700)
    assert [text for text in texts if "Not searched: b.py, private/ (no permission)." not in text] == []


def test_a_name_in_a_language_without_a_parser_is_found_as_text(site, server):
    site.write("A.swift", "let cart = Cart()\ncart.empty()\n")
    site.write("Cart.swift", "public class Cart {\n  public func empty() {}\n}\n")
    site.write("README.md", "A Basket is planned.\n")
    title, *rows = server.ok("find_symbol", name="Cart").split("\n")
    assert "not parsed" in title
    assert rows == ["Cart.swift:1:public class Cart {"]
    assert server.ok("find_symbol", name="Cart.empty").endswith("\nCart.swift:2:  public func empty() {}")
    assert server.ok("find_symbol", name="Basket").startswith("No declaration has that name. Letter case")


def test_dependencies_and_build_output_come_last(site, server):
    for number in range(30):
        site.write(f"node_modules/{number:02}.py", "a word\n")
    site.write("src/deep/m.py", "a word\n")
    assert find(server, "word")[:2] == ["src/deep/m.py:1:a word", "node_modules/00.py:1:a word"]
    assert find(server, "some words") == [CLOSEST, "src/deep/m.py:1:a word"]
    assert server.ok("list_files", pattern="*.py").startswith("src/deep/m.py\nnode_modules/00.py\n")
    tree = server.ok("list_files", recursive=True, max_entries=5)
    assert tree.startswith("src/\n  deep/\n    m.py\nnode_modules/\n  00.py\n[Cut")


def test_advice_names_only_what_the_client_has(site):
    site.write("a.txt", "word\n" * 30)
    for number in range(201):
        site.write(f"{number}", "")
    wording = {"search_files": {"parameters": {}}, "list_files": {"parameters": {"path": ""}}}
    profile = {"tools": [*wording, "find_symbol"], "wording": wording}
    (site.out / "tools.json").write_text(json.dumps({"profiles": {"few": profile}, "tools": []}))
    server = site.stdio("--toolbox", site.out, "--tools", "few")
    assert find(server, "word")[-1] == "[Cut after 20 matches; there are more. Search for more exact words.]"
    assert find(server, "x|y") == ["No matches."]
    assert server.ok("list_files").endswith("\n[Cut at 200 entries. Give a subfolder as path.]")
    assert server.ok("find_symbol", name="Zebra") == "No declaration has that name. Letter case counts."


def test_a_declaration_comes_before_its_uses(site, server):
    site.write("a.py", "compute_tax(1)\n" * 20 + "def compute_tax(net):\n")
    assert find(server, "the function that computes tax")[1] == "a.py:21:def compute_tax(net):"
