import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.features.gradle.declaring import declare
from handyman.features.gradle.dependency import Dependency
from tests.features.gradle.builds import PROJECT
from tests.harness import snapshot

CATALOG = "gradle/libs.versions.toml"
BUILD = "app/build.gradle"
LIBRARY = {"alias": "my-lib", "group": "a.b", "name": "lib", "version": "1.0"}
WANTED = Dependency(**LIBRARY, configuration="implementation")
ENTRY = 'my-lib = { group = "a.b", name = "lib", version.ref = "my-lib" }\n'


@pytest.fixture
def project(site):
    shutil.copytree(PROJECT, site.ws, dirs_exist_ok=True)


def add(server, **arguments):
    return server.ok("add_gradle_dependency", **LIBRARY | arguments)


def in_catalog(text, wanted=WANTED):
    return declare(wanted, {CATALOG: text, BUILD: ""}, BUILD, CATALOG)[0][CATALOG]


@pytest.mark.parametrize(
    ("codec", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]
)
def test_both_files_gain_their_lines_and_one_undo_takes_them_back(site, project, server, codec, ending):
    catalog, build = (site.read(path).decode() for path in (CATALOG, BUILD))
    for path, text in ((CATALOG, catalog), (BUILD, build)):
        site.write(path, text.replace("\n", ending).encode(codec))
    before = snapshot(site.ws)
    add(server)
    catalog = catalog.replace('"3.9.0"\n', '"3.9.0"\nmy-lib = "1.0"\n').replace("menu\n", f"menu\n{ENTRY}")
    build = build.replace("'asm-all')\n", "'asm-all')\n    implementation libs.my.lib\n")
    for path, text in ((CATALOG, catalog), (BUILD, build)):
        assert site.read(path) == text.replace("\n", ending).encode(codec)
    server.ok("undo_edit")
    assert snapshot(site.ws) == before


def test_a_repeat_changes_only_the_version(site, project, server):
    add(server)
    catalog, build = site.read(CATALOG), site.read(BUILD)
    assert "no change" in add(server)
    add(server, alias="libs.my.lib", version="2.0")
    assert (site.read(CATALOG), site.read(BUILD)) == (catalog.replace(b'"1.0"', b'"2.0"'), build)


def test_a_shared_version_stays_for_the_others(site, project, server):
    assert "keep it" in add(server, alias="room-ktx", group="androidx.room", name="room-ktx", version="2.7.0")
    catalog = tomllib.loads(site.read(CATALOG).decode())
    assert catalog["versions"]["room"] == "2.6.1"
    assert catalog["libraries"]["room-ktx"] == {"module": "androidx.room:room-ktx", "version": "2.7.0"}


@pytest.mark.parametrize(
    "entry",
    [
        'my_lib = "a.b:lib:0.1"  # why\n',
        "my-lib = { module = 'a.b:lib', version = \"0.1\" } # why\n",
        'my-lib = { module = "a.b:lib", version = { strictly = "0.1", reject = ["0.2"] } }\n',
        'my-lib.module = "a.b:lib"\nmy-lib.version = "0.1"\n',
        'x = "x:x:1"\n\n[libraries.my-lib]\nmodule = "a.b:lib"\nversion = "0.1"\n',
        'my-lib = { module = "a.b:lib", version.ref = "v" }\n[versions]\n  v   = "0.1" # why\n',
    ],
)
def test_each_form_of_entry_is_updated_in_place(entry):
    assert in_catalog(f"[libraries]\n{entry}") == f"[libraries]\n{entry}".replace("0.1", "1.0")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet",
        "[libraries]",
        '[plugins]\nx = "x:1"',
        '[versions]\nmy-lib = "9"\n',
        '[libraries.x]\nmodule = "x:x"\n',
        'libraries = { x = "x:x:1" }\n',
        'libraries.x = "x:x:1"\nversions.x = "1"\n',
        '[libraries.x]\nmodule = "x:x"\n[plugins]\n[libraries.y]\nmodule = "y:y"\n',
        '[libraries]\nmy-lib = { module = "a.b:lib" }\n',
        '[libraries]\nmy-lib = { module = "a.b:lib", version.ref = "gone" }\n',
    ],
)
def test_any_catalog_ends_with_the_library_and_all_it_had(text):
    before, after = tomllib.loads(text), tomllib.loads(in_catalog(text))
    version = after["libraries"].pop("my-lib")["version"]
    assert (version if isinstance(version, str) else after["versions"].pop(version["ref"])) == "1.0"
    before.get("libraries", {}).pop("my-lib", None)
    assert {k: v for k, v in after.items() if v} == {k: v for k, v in before.items() if v}


def test_a_kotlin_module_without_a_block_or_a_catalog_gets_both(site, server):
    site.write("core/data/build.gradle.kts", "buildscript { dependencies { } }")
    add(server, module=":core:data", configuration="testImplementation")
    block = b"dependencies {\n    testImplementation(libs.my.lib)\n}\n"
    assert site.read("core/data/build.gradle.kts") == b"buildscript { dependencies { } }\n\n" + block
    assert site.read(CATALOG).decode() == f'[versions]\nmy-lib = "1.0"\n\n[libraries]\n{ENTRY}'


def test_without_the_catalog_the_coordinates_are_written_out(site, server):
    site.write(BUILD, "dependencies { api 'x:y:1' }\n")
    for version in ("1.0", "1.1"):
        add(server, add_to_catalog=False, version=version)
        assert (
            site.read(BUILD).decode()
            == f"dependencies {{ api 'x:y:1'\n    implementation 'a.b:lib:{version}'\n}}\n"
        )
    assert not (site.ws / "gradle").exists()
    add(server)
    assert site.read(BUILD) == b"dependencies { api 'x:y:1'\n    implementation libs.my.lib\n}\n"


def test_a_refusal_changes_neither_file(site, project, server):
    def refused(cause, **arguments):
        before = snapshot(site.ws)
        assert cause in server.fails("add_gradle_dependency", **LIBRARY | arguments)
        assert snapshot(site.ws) == before

    for key in (*LIBRARY, "configuration"):
        for bad in ('a"b', "a'b", "${x}", "a\nb", "a\\"):
            refused(key, **{key: bad})
    refused("version", version=2.0)
    refused("reserves", alias="plugins-x")
    refused("stands for com.squareup.okio:okio", alias="okio")
    refused("The modules are app", module="lib")
    (site.ws / BUILD).chmod(0o444)
    refused("read-only")
    (site.ws / BUILD).chmod(0o644)
    site.write(BUILD, "/* dependencies {}\n")
    refused("not closed")
    site.write(CATALOG, '[libraries]\nx = "x:x:1"\n[versions]\n[libraries.y]\n[libraries.x]\n')
    refused("not valid TOML")
    site.write(CATALOG, "[libraries\n")
    refused("not valid TOML")
    site.write(BUILD, "dependencies {\n")
    refused("braces")


DECOYS = [
    "// dependencies { implementation(libs.my.lib)\n",
    "/* dependencies {\n */\n",
    'val a = "dependencies { \\" //"\n',
    'val b = "${c("}", """{""")}"\n',
    'val d = """\ndependencies {\n"""\n',
    "val e = '{'\r\n",
    'val f = "implementation(libs.my.lib)"\n',
    "kotlin { dependencies { implementation(libs.my.lib) } }\n",
    "implementation(libs.my.lib.ktx)\r\n",
    "testImplementation(libs.my.lib)\n",
    "\n",
]


@given(*[st.lists(st.sampled_from(DECOYS)).map("".join)] * 3)
def test_only_the_top_level_block_gains_a_line_and_only_once(before, inside, after):
    start, path = f"{before}dependencies {{\n    api(x)\n{inside}\n", "build.gradle.kts"
    texts = declare(WANTED, {path: f"{start}}}\n{after}", CATALOG: ""}, path, CATALOG)[0]
    assert texts[path] == f"{start}    implementation(libs.my.lib)\n}}\n{after}"
    assert declare(WANTED, texts, path, CATALOG)[0] == texts


def test_the_build_config_has_every_build_file_or_names_it(site, server):
    assert "settings.gradle" in server.fails("get_build_config")
    shutil.copytree(PROJECT, site.ws, dirs_exist_ok=True)
    site.write("settings.gradle", "include(':app',\n  \"core:data\", ':big')\n// include ':old'\n")
    for folder in ("core/data", "old", "."):
        site.write(f"{folder}/build.gradle.kts", f"// {folder}\r\n".encode("utf-16"))
    site.write("big/build.gradle", "// long\n" * 9000)
    config = server.ok("get_build_config")
    assert [line[4:-4] for line in config.split("\n") if line.startswith("===")] == [
        *(CATALOG, "settings.gradle", "build.gradle.kts", BUILD, "core/data/build.gradle.kts")
    ]
    assert site.read(CATALOG).decode() in config and "===\n// core/data\n" in config
    assert config.endswith("use read_file: big/build.gradle]")


def test_a_library_that_the_module_has_under_another_alias_is_not_declared_twice(site, server):
    catalog, build = (
        '[libraries]\nours = "a.b:lib:2.0"\n',
        "dependencies {\n    implementation libs.ours\n}\n",
    )
    site.write(CATALOG, catalog)
    site.write(BUILD, build)
    assert "libs.ours" in add(server)
    assert (site.read(CATALOG).decode(), site.read(BUILD).decode()) == (catalog.replace("2.0", "1.0"), build)
    add(server, version="3.0", configuration="testImplementation")
    assert tomllib.loads(site.read(CATALOG).decode())["libraries"]["ours"] == "a.b:lib:1.0"


@pytest.mark.parametrize(
    ("build", "catalog", "line"),
    [
        ("build.gradle.kts", CATALOG, "implementation(platform(libs.bom))"),
        ("build.gradle", None, "implementation platform('a.b:compose-bom:1.0')"),
    ],
)
def test_a_bill_of_materials_is_declared_as_a_platform(build, catalog, line):
    bom = Dependency("bom", "a.b", "compose-bom", "1.0", "implementation")
    texts = declare(bom, {CATALOG: "", build: ""}, build, catalog)[0]
    assert texts[build] == f"dependencies {{\n    {line}\n}}\n"
    assert declare(bom, texts, build, catalog)[0] == texts


def test_a_keyword_in_an_alias_is_quoted_for_kotlin():
    wanted, path = Dependency("return-val", "a.b", "lib", "1.0", "api"), "build.gradle.kts"
    assert "api(libs.`return`.`val`)" in declare(wanted, {path: "", CATALOG: ""}, path, CATALOG)[0][path]


def test_a_line_that_starts_with_a_string_gives_the_new_line_its_indentation():
    start, path = 'dependencies {\n  "ksp"(libs.room)\n', "build.gradle.kts"
    texts = declare(WANTED, {path: f"{start}}}\n"}, path, None)[0]
    assert texts[path] == f'{start}  implementation("a.b:lib:1.0")\n}}\n'
