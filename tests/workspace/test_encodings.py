"""Files that are not plain UTF-8: the guess, the answer that names it, and the argument that overrides it."""

import codecs
import encodings.aliases
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.text.encoding import decode
from tests.harness import looks_failed, snapshot

WESTERN = "Le café est très bon, même en été.\n\nUne crème brûlée coûte 5 €.\n"
RUSSIAN = "Привет, мир! Это обычный текстовый файл.\n\nОн сохранён в старой кодировке.\n"
JAPANESE = "これは普通のテキストファイルです。\n\n古い文字コードで保存されています。\n"
GUESSED = "\n[Read as {}. If that looks wrong, set encoding.]".format
MARKED = "\n[Read as {} with a BOM.]".format
SAVED_AS = {
    "utf-8": (WESTERN, WESTERN.encode(), ""),
    "bom": (WESTERN, WESTERN.encode("utf-8-sig"), ""),
    "crlf": (WESTERN, WESTERN.replace("\n", "\r\n").encode(), ""),
    "cr": (WESTERN, WESTERN.replace("\n", "\r").encode(), ""),
    "no-final-newline": (WESTERN, WESTERN.rstrip().encode(), ""),
    "utf-16": (WESTERN, WESTERN.replace("\n", "\r\n").encode("utf-16"), MARKED("UTF-16-LE")),
    "utf-16-be": (WESTERN, codecs.BOM_UTF16_BE + WESTERN.encode("utf-16-be"), MARKED("UTF-16-BE")),
    "utf-16-unmarked": (WESTERN, WESTERN.encode("utf-16-le"), GUESSED("UTF-16-LE")),
    "utf-32": (WESTERN, WESTERN.encode("utf-32"), MARKED("UTF-32-LE")),
    "cp1252": (WESTERN, WESTERN.encode("cp1252"), GUESSED("CP1252")),
    "cp1251": (RUSSIAN, RUSSIAN.encode("cp1251"), GUESSED("CP1251")),
    "shift-jis": (JAPANESE, JAPANESE.encode("cp932"), GUESSED("CP932")),
}
EDITS = {
    "append_to_file": {"content": "è\n"},
    "replace_in_file": {"old_text": "é\n", "new_text": "é\nè\n"},
    "insert_after_marker": {"marker": "café", "content": "è\n"},
    "apply_file_patch": {"patch": " café\n+è\n"},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_searches_and_edits_the_same_however_it_was_saved(site, server, form):
    text, data, note = SAVED_AS[form]
    first, _, third = text.splitlines()
    site.write("a.txt", data)
    assert server.ok("read_file", path="a.txt") == f"1|{first}\n2|\n3|{third}\n[Lines 1-3 of 3.]{note}"
    # In a folder, ripgrep takes these two forms for binary.
    where = "a.txt" if form in ("utf-32", "utf-16-unmarked") else "."
    guess = f"\n[Read by a guess: a.txt as {note.split()[2]}]" if "set encoding" in note else ""
    assert server.ok("search_files", query=third[:5], path=where) == f"a.txt:3:{third}{guess}"
    answer = server.ok("replace_in_file", path="a.txt", old_text=f"{first}\n", new_text=f"{first}\nXYZ\n")
    assert ("Written as" in answer) == bool(note)
    assert server.ok("read_file", path="a.txt", line_count=3).startswith(f"1|{first}\n2|XYZ\n3|\n")
    server.ok("replace_in_file", path="a.txt", old_text="XYZ\n", new_text="")
    assert site.read("a.txt") == data


def test_a_sentence_in_its_windows_code_page_is_read_and_the_code_page_is_named(site, server):
    for sentence, codec in [
        ("Wczoraj poszedłem do sklepu, żeby kupić świeży chleb i masło.", "CP1250"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy.", "CP1250"),
        ("Bugün hava çok güzel, dışarı çıkalım.", "CP1254"),
    ]:
        site.write("a.txt", sentence.encode(codec))
        answer = server.call("read_file", path="a.txt")
        assert answer.text == f"1|{sentence}\n[Lines 1-1 of 1.]{GUESSED(codec)}"
        assert not looks_failed(answer.result)


@pytest.mark.parametrize(
    ("line", "codec"), [("é", "utf-8"), ("Une crème brûlée", "cp1252"), (RUSSIAN.split("\n")[0], "cp1251")]
)
def test_the_first_accent_may_come_far_into_a_file(site, server, line, codec):
    before = b"plain\n" * 100_000
    site.write("a.txt", before + f"{line}\n".encode(codec))
    assert server.ok("read_file", path="a.txt", line_start=-1).startswith(f"100001|{line}\n")
    server.ok("append_to_file", path="a.txt", content=line)
    assert site.read("a.txt") == before + f"{line}\n{line}".encode(codec)


@pytest.mark.parametrize(
    "text",
    [
        "a\x01b\n",
        "\x1b[31mred\x1b[0m\n",
        "BMW café\n",
        "<html><p>a\0b<script></script>",
        '<?xml version="1.0" encoding="windows-1251"?><a/>',
        "x" * 8191 + "é",
        "日本語" * 100_000,
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_valid_utf8_is_never_taken_for_something_else(text):
    found, encoding = decode(text.encode())
    assert (found, str(encoding)) == (text, "UTF-8")


def test_a_files_own_declaration_beats_the_statistics(site, server):
    for declaration in ("# coding: latin-1", '<?xml version="1.0" encoding="windows-1252"?>'):
        site.write("a", f"{declaration}\nun café noir\n".encode("cp1252"))
        assert "2|un café noir\n" in server.ok("read_file", path="a")


def test_bare_text_has_its_encoding_named_in_a_block_of_its_own(site, server):
    site.write("a.txt", RUSSIAN.encode("cp1251"))
    blocks = server.call("read_workspace_file", path="a.txt").result["content"]
    assert [block["text"] for block in blocks] == [RUSSIAN, GUESSED("CP1251").lstrip()]


def test_a_full_page_leaves_room_for_the_encodings_name(site):
    site.write("a.txt", (RUSSIAN * 100).encode("cp1251"))
    server = site.stdio(MCP_MAX_RESULT_CHARS=1000)
    for tool in ("read_file", "read_workspace_file"):
        page = server.ok(tool, path="a.txt")
        assert len(page) <= 1000
        assert page.endswith(GUESSED("CP1251"))


def test_encoding_overrides_the_guess_in_every_read_and_edit(site, server):
    for tool, arguments in EDITS.items():
        site.write("a.txt", "café\n".encode("cp850"))
        assert " Written as CP850." in server.ok(tool, path="a.txt", **arguments, encoding="IBM850")
        assert site.read("a.txt") == "café\nè\n".encode("cp850")
    note = "\n[Read as CP850. Give edits the same encoding.]"
    assert server.ok("read_file", path="a.txt", encoding="cp850") == f"1|café\n2|è\n[Lines 1-2 of 2.]{note}"
    assert server.ok("read_workspace_file", path="a.txt", encoding="cp850") == f"café\nè\n{note}"


def test_utf8_with_a_stray_byte_names_its_guess_and_can_be_read_and_edited_as_utf8(site, server):
    site.write("a.txt", WESTERN.encode() + b"\xff\n")
    assert server.ok("read_file", path="a.txt").endswith("set encoding.]")
    assert server.ok("read_workspace_file", path="a.txt", encoding="utf-8") == f"{WESTERN}\ufffd\n"
    server.ok("append_to_file", path="a.txt", content="é", encoding="utf-8")
    assert site.read("a.txt") == WESTERN.encode() + b"\xff\n" + "é".encode()


def test_a_bom_is_no_guess_and_so_is_not_overridden(site, server):
    site.write("a.txt", "é\n".encode("utf-16"))
    assert "UTF-16-LE" in server.ok("append_to_file", path="a.txt", content="è\n", encoding="utf-8")
    assert site.read("a.txt") == "é\nè\n".encode("utf-16")


def test_a_new_file_is_created_in_the_given_encoding(site, server):
    for codec in ("utf-16", "utf-16-be", "utf-8-sig", "cp1252"):
        server.ok("append_to_file", path=codec, content="é\n", encoding=codec)
        assert site.read(codec) == "é\n".encode(codec)


def test_utf16_that_looks_binary_is_read_once_it_is_named(site, server):
    site.write("a.txt", JAPANESE.encode("utf-16-le"))
    assert "binary" in server.ok("read_file", path="a.txt")
    assert server.ok("read_workspace_file", path="a.txt", encoding="utf-16").startswith(JAPANESE)


def test_a_name_that_is_no_text_encoding_is_refused(site, server):
    site.write("a.txt", "café\n")
    before = snapshot(site.ws)
    for name in ("klingon", "base64", "rot13", "zlib", "unicode_escape", "idna", "undefined", "a\0"):
        for tool, arguments in (EDITS | {"read_file": {}, "read_workspace_file": {}}).items():
            assert "not a text encoding" in server.fails(tool, path="a.txt", **arguments, encoding=name)
        assert "not a text encoding" in server.fails("append_to_file", path="new", content="a", encoding=name)
    assert snapshot(site.ws) == before


def test_no_codec_of_pythons_crashes_a_read(site, server):
    # The first chunk ends inside an escape sequence, which the ISO-2022 decoders cannot carry over.
    site.write("a.txt", (b"caf\xe9 +AO ~{ \\u\n" * 20_000)[: 256 * 1024 - 12] + b"\x1b" + b"(" * 30)
    for codec in sorted(set(encodings.aliases.aliases.values())):
        assert "Internal error" not in server.call("read_file", path="a.txt", encoding=codec).text, codec


def test_text_that_cannot_be_written_back_as_it_was_read_takes_only_ascii_edits(site, server):
    # CP932 has this sign twice, and Python writes the other one.
    data = JAPANESE.encode("cp932") + b"\x87\x90\n"
    site.write("a.txt", data)
    assert "ASCII" in server.fails("append_to_file", path="a.txt", content="古")
    server.ok("append_to_file", path="a.txt", content="x")
    assert site.read("a.txt") == data + b"x"


@given(
    st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE]),
    st.binary(max_size=60),
    st.sampled_from(["", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932", "big5", "iso2022_jp", "utf-7"]),
)
def test_any_bytes_survive_decoding_in_any_encoding(bom, data, name):
    text, encoding = decode(bom + data, name)
    assert encoding.encode(text) == bom + data


def test_an_edit_keeps_every_other_byte_whatever_is_guessed(site, server):
    chance = random.Random(0)
    for _ in range(100):
        before, after = (bytes(chance.choices(range(32, 256), k=chance.randrange(40))) for _ in range(2))
        site.write("f", before + b"\nold text\n" + after)
        server.ok("replace_in_file", path="f", old_text="old text", new_text="new")
        assert site.read("f") == before + b"\nnew\n" + after


def test_each_file_in_a_diff_is_read_in_its_own_encoding(site, server):
    site.git("init")
    for name in ("a", "b", "c"):
        site.write(name, RUSSIAN.encode("cp1251") if name == "c" else "")
    site.git("add", ".")
    site.write("a", WESTERN.encode("cp1252"))
    site.write("b", JAPANESE.encode("cp932"))
    site.write("c", RUSSIAN)
    diff = server.ok("git_status_diff")
    for name, codec, text in (("a", "CP1252", WESTERN), ("b", "CP932", JAPANESE), ("c", "CP1251", RUSSIAN)):
        assert f"[Read as {codec}:]\ndiff --git a/{name} " in diff
        assert f"\n+{text.splitlines()[0]}\n" in diff
    assert f"\n-{RUSSIAN.splitlines()[0]}\n" in diff


def test_a_search_and_a_refused_edit_name_the_guess_that_may_have_misled_them(site, server):
    site.write("pl.txt", "Wczoraj mały żółw zjadł śniadanie i poszedł spać.\n".encode("cp1250"))
    site.write("plain.txt", "Wczoraj\n")
    files = "\nThe files here: pl.txt, plain.txt"
    assert server.ok("search_files", query="Wczoraj").endswith("\n[Read by a guess: pl.txt as CP1250.]")
    assert (
        server.ok("search_files", query="città") == f"No matches. Read by a guess: pl.txt as CP1250.{files}"
    )
    assert server.ok("search_files", query="absent") == f"No matches.{files}"
    edit = {"old_text": "città", "new_text": "x"}
    refusal = server.fails("replace_in_file", path="pl.txt", **edit)
    assert refusal.endswith(" pl.txt was read as CP1250, which is a guess.")
    assert "guess" not in server.fails("replace_in_file", path="pl.txt", encoding="cp1250", **edit)
    assert "guess" not in server.fails("replace_in_file", path="plain.txt", **edit)


def test_encoding_is_checked_but_not_listed_for_a_small_model_to_fill_in(site):
    server = site.stdio("--tools", "all")
    assert [name for name, tool in server.tools().items() if "encoding" in str(tool["inputSchema"])] == []
    assert "'encoding' must be a string" in server.fails("read_file", path="a", encoding=["x"])
