"""A search that misses still gives a small model something to go on."""

import pytest

from tests.harness import looks_failed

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
            "No line inside a file has that text.",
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
