import json
from concurrent.futures import ThreadPoolExecutor

import pytest

FILE = "store/agent_memory.json"


def test_a_value_is_stored_replaced_listed_cleared_and_brought_back(site, server):
    assert server.ok("list_memories") == "No memories are stored."
    assert not (site.ws / "store").exists()
    value = ' "größe"\r\n\\n 🙂 '
    for key, stored in [("colour", "red"), ("キー", ""), ("colour", value)]:
        server.ok("store_memory", key=key, value=stored)
    assert json.loads(site.read(FILE)) == {"colour": value, "キー": ""}
    assert server.ok("recall_memory", key="colour") == value
    assert server.ok("list_memories") == 'colour: "größe" \\n 🙂\nキー: '
    assert "Did you mean 'colour'" in server.fails("clear_memory", key="color")
    assert "empty" in server.fails("store_memory", key="", value="x")
    server.ok("clear_memory", key="colour")
    assert "Nothing is stored" in server.fails("recall_memory", key="colour")
    server.ok("undo_edit")
    assert server.ok("recall_memory", key="colour") == value


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_what_a_person_wrote_stays_as_they_wrote_it(site, server, codec):
    before = '{\r\n\t"café" : "thé",\r\n\t"version": 1.10\r\n}'.encode(codec)
    site.write(FILE, before)
    assert server.ok("recall_memory", key="café") == "thé"
    server.ok("store_memory", key="new", value="日本")
    assert json.loads(site.read(FILE).decode(codec))["new"] == "日本"
    assert '1.10,\r\n\t"new"' in site.read(FILE).decode(codec)
    server.ok("clear_memory", key="new")
    assert site.read(FILE) == before


@pytest.mark.parametrize("text", ['{\r\n"a": "1",\r\n"b" "2"}', '{"a": "1",\n\n"a": "2"}', '\n\n["a"]'])
def test_a_damaged_file_is_reported_with_its_line_and_left_alone(site, server, text):
    site.write(FILE, text)
    for refusal in (
        server.fails("store_memory", key="c", value="3"),
        server.fails("clear_memory", key="a"),
        server.fails("recall_memory", key="a"),
        server.fails("list_memories"),
    ):
        assert f"{FILE} is damaged at line 3" in refusal
    assert site.read(FILE) == text.encode()


def test_two_servers_lose_none_of_each_others_values(site):
    servers = [site.stdio(), site.stdio()]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: servers[n % 2].ok("store_memory", key=f"k{n}", value=str(n)), range(30)))
    assert json.loads(site.read(FILE)) == {f"k{n}": str(n) for n in range(30)}
