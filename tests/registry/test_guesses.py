"""What a small model guesses, of paths, texts and tools, leads it to the real thing and harms nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.workspace.edits.carried_over import carried_over

OVEN = {"old_text": "at 240", "new_text": "at 220"}


def test_invented_folders_are_overlooked_only_before_a_proposed_path(site, server, small):
    recipe = site.write("recipes/bread.md", "Bake at 240.\n")
    path = "/var/www/recipes/bread.md"
    for _ in range(2):
        server.fails("replace_in_file", path=path, **OVEN)
    assert 'again with path="recipes/bread.md".' in small.fails("replace_in_file", path=path, **OVEN)
    small.fails("replace_in_file", path="/var/www/other/bread.md", **OVEN)
    assert recipe.read_text() == "Bake at 240.\n"
    assert "[This is recipes/bread.md.]" in small.ok("replace_in_file", path=path, **OVEN)
    assert recipe.read_text() == "Bake at 220.\n"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("replace_in_file", {"old_text": "Buy now", "new_text": "Order"}), ("delete_line", {"text": "Buy now"})],
)
@pytest.mark.parametrize("path", ["/var/shop/index.html", "web/index.html"])
def test_a_guessed_path_gets_the_file_that_has_the_text(site, small, tool, arguments, path):
    site.write("web/index.html", "<p>Open since 2019</p>\n")
    site.write("labels.txt", "Buy now\n")
    assert 'again with path="labels.txt".' in small.fails(tool, path=path, **arguments)


@pytest.mark.parametrize("path", ["/path/to/.venv", "/path/to/.env"])
def test_a_file_with_nothing_like_the_text_is_not_offered_to_copy_from(site, small, path):
    site.write(".env", "DEBUG=true\n")
    assert "DEBUG" not in small.fails("replace_in_file", path=path, old_text=".venv", new_text="x")


def test_a_file_of_secrets_is_not_read_for_a_name_that_is_only_alike(site, small):
    site.write(".env", "KEY=4711\n")
    assert "4711" not in small.fails("read_file", path=".venv")


def test_an_append_to_an_unknown_name_is_not_sent_to_another_file(site, small):
    site.write("packing.txt", "boots\n")
    refusal = small.fails("append_to_file", path="gifts.txt", content="scarf")
    assert 'call write_file with path="gifts.txt"' in refusal
    assert "one of these" not in refusal


def test_an_address_given_as_a_path_is_sent_to_the_tool_for_pages(site, small):
    url = "https://ferry.example/times"
    assert f'Call fetch_content with url="{url}".' in small.fails("read_file", path=url)
    assert "fetch_content" not in site.stdio("--tools", "read_file").fails("read_file", path=url)


def test_a_script_is_found_by_all_the_words_of_its_name_but_not_by_likeness(site, small):
    site.write("scripts/stock.py", "print(1)\n")
    assert 'command="python3 scripts/stock.py"' in small.fails(
        "run_command", command="python3 stock_script.py"
    )
    assert "again" not in small.fails("run_command", command="python3 stock_test.py")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_guessed_text_gets_the_call_for_the_one_line_with_its_words(site, small, ending):
    plan = site.write("plan.md", f"Guests: 4{ending}Nights: 4{ending}".encode())
    refusal = small.fails("replace_in_file", path="plan.md", old_text="4 nights", new_text="6 nights")
    assert 'old_text="Nights: 4" and new_text="Nights: 6".' in refusal
    assert "new_text=" not in small.fails(
        "replace_in_file", path="plan.md", old_text="4 days", new_text="6 days"
    )
    assert plan.read_bytes() == f"Guests: 4{ending}Nights: 4{ending}".encode()


PHRASES = st.lists(st.sampled_from(["4", "6", "nights", "Nights:", "4.5", "a_4"]), max_size=3).map(" ".join)


@given(st.lists(PHRASES, max_size=4), PHRASES, PHRASES)
def test_a_carried_change_alters_one_word_of_a_real_line(lines, old, new):
    if meant := carried_over("\n".join(lines), old, new):
        assert meant[0] in lines
        assert sum(a != b for a, b in zip(meant[0].split(), meant[1].split(), strict=True)) == 1


@pytest.mark.parametrize(
    ("tools", "before", "after"),
    [
        ("small", b"a\n  tea\nb\n", b"a\nb\n"),
        ("small", b"a\r\ntea\r\nb\r\n", b"a\r\nb\r\n"),
        ("small", b"green tea\nb\n", b"green \nb\n"),
        ("all", b"a\ntea\nb\n", b"a\n\nb\n"),
    ],
)
def test_a_small_model_that_empties_a_line_removes_it(site, tools, before, after):
    site.write("list.txt", before)
    site.stdio("--tools", tools).ok("replace_in_file", path="list.txt", old_text="tea", new_text="")
    assert site.read("list.txt") == after


def test_a_repeated_removal_takes_no_second_line(site, small):
    shopping = site.write("list.txt", "milk\noat milk\nbread\n")
    small.ok("delete_line", path="list.txt", text="milk")
    assert "removed already" in small.fails("delete_line", path="list.txt", text="milk")
    assert shopping.read_text() == "oat milk\nbread\n"
    small.ok("delete_line", path="list.txt", text="oat milk")
    assert shopping.read_text() == "bread\n"


def test_a_missed_edit_of_a_long_number_names_the_file_that_has_it(site, small):
    site.write("list.txt", "tea\n")
    site.write("phones.txt", "Vet 55501234\n")
    refusal = small.fails("replace_in_file", path="list.txt", old_text="55501234", new_text="55504321")
    assert "That text is in phones.txt." in refusal
