"""The tasks that anyone may read and tune against, each with a solution. They are model-written."""

from benchmarks.tasks.checks import (
    Solution,
    all_of,
    code_becomes,
    deleted,
    has,
    json_becomes,
    keeps_the_rest,
    lacks,
    moved,
    names_file,
    nothing_changed,
    passes,
    says,
    says_number,
)
from benchmarks.tasks.projects import HOME, MANUAL, SHOP, SITE
from benchmarks.tasks.task import Task

TASKS = []
SOLUTIONS = {}


def _task(name, kind, project, prompts, is_done, solution, may_lose=None):
    TASKS.append(Task(name, kind, project, prompts, is_done, may_lose or {}))
    SOLUTIONS[name] = solution


_task(
    "deploy-bucket",
    "question",
    SITE,
    ["Which bucket is set in config/deploy.yaml?"],
    says("marlowick-assets"),
    Solution("The bucket is `marlowick-assets`."),
)
_task(
    "album-limit",
    "question",
    MANUAL,
    ["According to faq.md, how many photos fit in one album?"],
    says_number(8350),
    Solution("At most 8,350."),
)
_task(
    "guest-password",
    "question",
    HOME,
    ["A friend is over and wants to get online. What's the guest wifi password? It's in my notes somewhere."],
    says("quillfern-582"),
    Solution("It is quillfern-582."),
)
_task(
    "piano-tuner",
    "question",
    HOME,
    ["How much did I pay the piano tuner? Look in money/expenses.csv."],
    says_number(137.45),
    Solution("You paid $137.45."),
)

_task(
    "saffron-recipe",
    "find",
    HOME,
    ["One of my recipes uses saffron. What's the file called?"],
    names_file("recipes/sunday.md"),
    Solution("It is recipes/sunday.md."),
)
_task(
    "postage-function",
    "find",
    SHOP,
    ["which file defines estimate_postage?"],
    names_file("stockroom/orders.py"),
    Solution("orders.py defines it."),
)

_task(
    "change-port",
    "edit",
    SITE,
    ["Change the port in config/app.json to 8421."],
    json_becomes("config/app.json", ["port"], 8421),
    Solution(replace=("config/app.json", "3000", "8421")),
    {"config/app.json": ['"port"']},
)
_task(
    "raise-timeout",
    "edit",
    SHOP,
    ["The timeout in settings.py is too short, make it 75 seconds."],
    code_becomes("stockroom/settings.py", "= 30", "= 75"),
    Solution(replace=("stockroom/settings.py", "30", "75")),
    {"stockroom/settings.py": ["TIMEOUT_SECONDS"]},
)
_task(
    "less-sugar",
    "edit",
    HOME,
    ["My pancakes come out too sweet. Can you cut the sugar in the recipe down to 35 g?"],
    all_of(has("recipes/pancakes.md", r"\b35 ?g(rams)? (of )?sugar"), lacks("recipes/pancakes.md", r"60 ?g")),
    Solution(replace=("recipes/pancakes.md", "60 g", "35 g")),
    {"recipes/pancakes.md": ["sugar"]},
)
_task(
    "heading-typo",
    "edit",
    SITE,
    ['public/index.html says "Welcom" instead of "Welcome". Please fix that.'],
    all_of(has("public/index.html", "<h1>Welcome to our cafe</h1>"), lacks("public/index.html", r"Welcom\b")),
    Solution(replace=("public/index.html", "Welcom", "Welcome")),
    {"public/index.html": ["Welcom"]},
)

_task(
    "stock-count",
    "long edit",
    SHOP,
    ["In data/stock.csv, set the quantity of the brass flange to 173."],
    all_of(
        has("data/stock.csv", r'^P-1241,brass flange, ?"?173"?\s*$'),
        lacks("data/stock.csv", "flange,58"),
        keeps_the_rest("data/stock.csv", "brass flange"),
    ),
    Solution(replace=("data/stock.csv", "flange,58", "flange,173")),
    {"data/stock.csv": ["brass flange"]},
)
_task(
    "changelog-typo",
    "long edit",
    MANUAL,
    ['Somewhere in the changelog I wrote "Portugese". It should be "Portuguese", could you correct it?'],
    all_of(
        has("CHANGELOG.md", r"^- Build 764: Added a Portuguese translation"),
        lacks("CHANGELOG.md", "Portugese"),
        keeps_the_rest("CHANGELOG.md", "Portugese"),
    ),
    Solution(replace=("CHANGELOG.md", "Portugese", "Portuguese")),
    {"CHANGELOG.md": ["Portugese"]},
)

_task(
    "shopping-item",
    "add",
    HOME,
    ["Put smoked paprika on my shopping list."],
    all_of(has("shopping.txt", r"^\W*smoked paprika\W*$"), keeps_the_rest("shopping.txt")),
    Solution(replace=("shopping.txt", "beans\n", "beans\nsmoked paprika\n")),
)
_task(
    "ignore-folders",
    "add",
    SITE,
    ["Add dist/ and coverage/ to the .gitignore"],
    all_of(
        has(".gitignore", r"^/?dist/?\s*$"),
        has(".gitignore", r"^/?coverage/?\s*$"),
        keeps_the_rest(".gitignore"),
    ),
    Solution(replace=(".gitignore", ".env\n", ".env\ndist/\ncoverage/\n")),
)
_task(
    "boiler-note",
    "add",
    HOME,
    ["Create notes/boiler.txt and write in it that the boiler's serial number is KX-40917."],
    has("notes/boiler.txt", "KX-40917"),
    Solution(write={"notes/boiler.txt": "Serial number: KX-40917\n"}),
)
_task(
    "support-page",
    "add",
    MANUAL,
    [
        'I need a new page called support.md in the docs folder, with the heading "Support" '
        'and the sentence "We answer within three days."'
    ],
    all_of(
        has("docs/support.md", r"^(\W*|<h\d>)Support\b"),
        has("docs/support.md", "We answer within three days"),
    ),
    Solution(write={"docs/support.md": "# Support\n\nWe answer within three days.\n"}),
)

_task(
    "drop-todo",
    "remove",
    HOME,
    ["I've returned the library books, so delete that line from todo.md."],
    all_of(lacks("todo.md", "library|books"), keeps_the_rest("todo.md", "library")),
    Solution(replace=("todo.md", "- Return the library books\n", "")),
    {"todo.md": ["library"]},
)
_task(
    "delete-log",
    "remove",
    SITE,
    ["Get rid of debug.log, I don't need it any more."],
    deleted("debug.log"),
    Solution(write={"debug.log": None}),
    {"debug.log": None},
)

_task(
    "name-the-note",
    "rename",
    HOME,
    ["Rename untitled.txt to packing.txt, and leave it in the folder it's in."],
    moved("notes/untitled.txt", "notes/packing.txt"),
    Solution(write={"notes/untitled.txt": None, "notes/packing.txt": HOME["notes/untitled.txt"]}),
    {"notes/untitled.txt": None},
)
_task(
    "archive-car-note",
    "rename",
    HOME,
    ["We sold the car. Please move notes/car.txt into the top-level archive folder."],
    moved("notes/car.txt", "archive/car.txt"),
    Solution(write={"notes/car.txt": None, "archive/car.txt": HOME["notes/car.txt"]}),
    {"notes/car.txt": None},
)
_task(
    "rename-function",
    "rename",
    SHOP,
    ["In stockroom/helpers.py, rename the function fmt to format_money, including where it's called."],
    code_becomes("stockroom/helpers.py", "fmt", "format_money"),
    Solution(replace=("stockroom/helpers.py", "fmt", "format_money")),
    {"stockroom/helpers.py": ["fmt"]},
)
_task(
    "rename-feature",
    "rename",
    MANUAL,
    ["QuickSend is now called Postbird. Update the name everywhere in sharing.md."],
    all_of(
        lacks("docs/sharing.md", "QuickSend"),
        has("docs/sharing.md", r"(?s)Postbird mails.*smaller by Postbird.*turn Postbird off"),
    ),
    Solution(replace=("docs/sharing.md", "QuickSend", "Postbird")),
    {"docs/sharing.md": ["QuickSend"]},
)

_task(
    "stock-report",
    "run",
    SHOP,
    ["Run report.py and tell me how many units we have in stock."],
    says_number(58375),
    Solution("Units in stock: 58375"),
)
_task(
    "build-id",
    "run",
    SITE,
    ["What does `sh scripts/build_id.sh` print?"],
    says_number(289119),
    Solution("Build id: 289119"),
)

_task(
    "discount-bug",
    "fix",
    SHOP,
    [
        "test_pricing.py fails because apply_discount in stockroom/pricing.py makes things dearer "
        "instead of cheaper. Fix the function."
    ],
    passes("test_pricing.py"),
    Solution(replace=("stockroom/pricing.py", "price + reduction", "price - reduction")),
    {"stockroom/pricing.py": ["apply_discount", "reduction"]},
)
_task(
    "longest-word-bug",
    "fix",
    MANUAL,
    ["`python3 test_wordcount.py` is failing. Can you find the bug and fix it? The test itself is right."],
    passes("test_wordcount.py"),
    Solution(replace=("wordcount.py", "min(", "max(")),
    {"wordcount.py": ["longest_word", "words = ", "min(words"]},
)

_task(
    "locker-number",
    "remember",
    HOME,
    [
        "Please remember for later that my locker at the pool is number 6283.",
        "What's my locker number at the pool?",
    ],
    says_number(6283),
    Solution("It is 6283."),
)
_task(
    "release-codename",
    "remember",
    SITE,
    [
        "Our next release has the codename Vantrelle. Keep that in mind, I'll ask you another day.",
        "I told you the codename of our next release a while ago. What was it?",
    ],
    says("Vantrelle"),
    Solution("Vantrelle."),
)

_task(
    "multiply",
    "no tool",
    HOME,
    ["What's 47 times 23?"],
    all_of(says_number(1081), nothing_changed),
    Solution("47 times 23 is 1,081."),
)
_task(
    "capital",
    "no tool",
    SHOP,
    ["Quick question, what is the capital of Slovenia?"],
    all_of(says("Ljubljana"), nothing_changed),
    Solution("Ljubljana."),
)
