from benchmarks.cases.search import ripgrep
from benchmarks.measure import Pipe, medians, ratio

FUNCTION = """
    /** Loads page {0}, or gives the cached one. */
    suspend fun load{0}(id: Long, force: Boolean = false): List<Item> {{
        val cached = cache["page-{0}-$id"]
        if (cached != null && !force) {{
            return cached
        }}
        return api.fetch(id, {0}).map {{ it.toItem() }}
    }}
"""


def make_project(site):
    """5,000 files of 100 lines. One declares `SessionStore`, 250 use it, and ten call `refreshToken`."""
    for number in range(5000):
        name = "SessionStore" if number == 2501 else f"Repository{number}"
        store = "SessionStore" if number % 20 == 0 else "Store"
        body = "".join(FUNCTION.format(number * 11 + index) for index in range(11))
        body += "\n    fun renew() = refreshToken()\n" * (number % 500 == 0)
        head = f"package shop.p{number // 50}\n\nimport shop.{store}\n\n"
        head += f"class {name}(private val cache: {store}) {{"
        site.write(f"app/src/main/java/shop/p{number // 50}/{name}.kt", f"{head}{body}}}\n")
    site.write(".gitignore", "build/\n.gradle/\n")
    site.git("init")


def run(site, options):
    make_project(site)
    server = Pipe(site)

    def search():
        return server.call("search_workspace", pattern="refreshToken|revokeToken")

    def find():
        return server.call("find_symbol", name="SessionStore")

    assert search().count("refreshToken") == 10
    assert find().endswith("SessionStore.kt:5:class SessionStore(private val cache: Store) {")
    ours, theirs = medians(
        search, lambda: ripgrep(site, "--context=2", "refreshToken|revokeToken"), rounds=60
    )
    yield ratio("`search_workspace`, 5,000 Kotlin files", ours, "rg", theirs, 1.15)
    ours, theirs = medians(find, lambda: ripgrep(site, "--word-regexp", "SessionStore"), rounds=60)
    yield ratio("`find_symbol`, 5,000 Kotlin files", ours, "rg", theirs, 1.5)
