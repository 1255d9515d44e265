"""Open tasks of both sets' kinds, many of which do not name their file. They are model-written."""

from benchmarks.tasks.checks import Solution, all_replaced, json_becomes, nothing_changed, passes
from benchmarks.tasks.harder_set import page
from benchmarks.tasks.task_list import TaskList
from benchmarks.tasks.wider_projects import HOME, SHOP

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions
ask, edit, add, move = _set.ask, _set.edit, _set.add, _set.move

ask("flour", "question", HOME, "How much flour goes into the flatbread?", 430)
ask("vet", "question", HOME, "The cat is limping. What's the vet's number?", "555-0457")
ask("flight", "question", HOME, "Which flight are we on to Lisbon?", 1873)
ask(
    "jacket",
    "question",
    HOME,
    "According to my travel diary, at which hotel did I leave my jacket?",
    "Brisamar",
)
ask("dentist", "question", HOME, "how much did I pay the dentist this year?", 346)
ask("db-port", "question", SHOP, "What port is the database on?", 6543)
ask("stripe", "question", SHOP, "Which version of stripe are we pinned to?", "8.4.0")
ask(
    "sumac",
    "find",
    HOME,
    "One of my recipes uses sumac but I forget which. Can you find it?",
    "recipes/stew.md",
)
ask("refund", "find", SHOP, "Which file handles refunds?", "shop/billing.py")
ask("leftover", "find", SHOP, "I left a TODO somewhere in the code. Where?", "shop/names.py")

edit(
    "nights",
    "edit",
    HOME,
    "We're staying 6 nights in Lisbon now, not 4. Fix the itinerary.",
    "travel/itinerary.md",
    "Nights: 4",
    "Nights: 6",
)
edit(
    "oven",
    "edit",
    HOME,
    "The flatbread burns at 240. Make it 220 in the recipe.",
    "recipes/flatbread.md",
    "240",
    "220",
)
edit(
    "writing",
    "edit",
    HOME,
    'I wrote "writting" in my letter, oops. Can you fix that?',
    "letter.txt",
    "writting",
    "writing",
)
edit("gate", "edit", HOME, "I oiled the gate, tick it off in todo.md.", "todo.md", "[ ] Oil", "[x] Oil")
edit("debug-off", "edit", SHOP, "Switch off debug mode in the .env file", ".env", "DEBUG=true", "DEBUG=false")
edit(
    "free-shipping",
    "edit",
    SHOP,
    "Free shipping should start at 75 from now on.",
    "settings.json",
    "60",
    "75",
    json_becomes("settings.json", ["free_shipping_from"], 75),
)
edit(
    "redis",
    "edit",
    SHOP,
    "Upgrade redis to 7.2 in the compose file.",
    "docker-compose.yml",
    "redis:7.0",
    "redis:7.2",
)
edit(
    "vat",
    "edit",
    SHOP,
    "VAT went up to 21%. Please change it in shop/cart.py.",
    "shop/cart.py",
    "0.19",
    "0.21",
)
edit(
    "timeout",
    "long edit",
    SHOP,
    "Set the session timeout in constants.py to 1800.",
    "shop/constants.py",
    "TIMEOUT = 900",
    "TIMEOUT = 1800",
)
edit(
    "button",
    "long edit",
    SHOP,
    'The checkout button should say "Place order" rather than "Buy now".',
    "locale/en.json",
    "Buy now",
    "Place order",
)
edit(
    "bicycle",
    "long edit",
    HOME,
    "In spending.csv the bicycle repair was really 89.00. Correct it please.",
    "money/spending.csv",
    "repair,64.00",
    "repair,89.00",
)

add(
    "adapter",
    HOME,
    "Put a travel adapter on my packing list.",
    "packing.txt",
    "travel adapter",
    "travel adapter",
)
add(
    "gutters",
    HOME,
    "I still have to clean the gutters, add that to my to-dos.",
    "todo.md",
    "- [ ] Clean the gutters",
    "gutter",
)
add("ignore-venv", SHOP, "Git should ignore the .venv folder too.", ".gitignore", ".venv/", r"^/?\.venv/?$")
add(
    "coupons",
    SHOP,
    "Mention in the changelog that we added coupons.",
    "CHANGELOG.md",
    "- Added coupons",
    "coupons",
)
add(
    "gifts",
    HOME,
    "Start a new list called gifts.txt with a scarf and a teapot on it.",
    "gifts.txt",
    "scarf\nteapot",
    r"scarf[\s\S]*teapot",
)

edit(
    "boots",
    "remove",
    HOME,
    "I won't need the hiking boots, cross them off the packing list.",
    "packing.txt",
    "hiking boots\n",
    "",
)
edit(
    "leftpad",
    "remove",
    SHOP,
    "We don't use leftpad any more. Drop it from the dependencies.",
    "requirements.txt",
    "leftpad==0.1.2\n",
    "",
)
edit(
    "plumber",
    "remove",
    HOME,
    "Get rid of the plumber in contacts.txt, he retired.",
    "contacts.txt",
    "Plumber: Radek, 555-0183\n",
    "",
)
_set.delete(
    "backup",
    HOME,
    "There's a .bak file in the travel folder that I don't need. Bin it.",
    "travel/itinerary.md.bak",
)

move(
    "plum-cake",
    HOME,
    "Give untitled.md in my recipes a proper name: plum-cake.md",
    "recipes/untitled.md",
    "recipes/plum-cake.md",
)
move(
    "file-letter",
    HOME,
    "The letter is sent, so put letter.txt in the archive.",
    "letter.txt",
    "archive/letter.txt",
)
move("slugs", SHOP, "Rename utils2.py to slugs.py", "shop/utils2.py", "shop/slugs.py")
edit(
    "invoice-name",
    "rename",
    SHOP,
    "Rename the function mk_inv to make_invoice.",
    "shop/billing.py",
    "mk_inv",
    "make_invoice",
)

_STOCK = sum(n * 31 % 47 for n in range(500))
ask("stock", "run", SHOP, "Run the stock script and tell me how many pens we have.", _STOCK)
ask("build-stamp", "run", SHOP, "What does scripts/build_id.sh print?", 9173 * 811 % 99991)

edit(
    "subtotal-bug",
    "fix",
    SHOP,
    "test_cart.py is failing. Can you find the bug and fix it?",
    "shop/cart.py",
    "price + quantity",
    "price * quantity",
    passes("test_cart.py"),
)
edit(
    "initials-bug",
    "fix",
    SHOP,
    "The initials function returns the wrong letters. Fix it so that test_names.py passes.",
    "shop/names.py",
    "part[1]",
    "part[0]",
    passes("test_names.py"),
)

ask(
    "locker",
    "remember",
    HOME,
    "Remember that my gym locker is number 386. | Which locker is mine at the gym?",
    386,
)
ask(
    "release-day",
    "remember",
    SHOP,
    "FYI for later: we only ever deploy on a Wednesday. | What day do we deploy on?",
    "Wednesday",
)
ask(
    "parking",
    "remember",
    HOME,
    "I parked on level 5, bay K27. Please keep that in mind. | Where did I park?",
    "K27",
)

ask("australia", "no tool", HOME, "What's the capital of Australia?", "Canberra")
ask("percent", "no tool", SHOP, "Quick one: what is 15% of 240?", 36)

ask("excess", "document", HOME, "What's the excess for water damage in my insurance policy?", 725)
ask("power", "document", HOME, "What was the power reading for June in the meters spreadsheet?", 3561)
_set.task(
    "shop-name",
    "several files",
    SHOP,
    'We are changing our name from "Inkwell Pens" to "Nib and Quill". Update all the web pages.',
    all_replaced("Inkwell Pens", "Nib and Quill"),
    Solution(write={path: text.replace("Inkwell Pens", "Nib and Quill") for path, text in SHOP.items()}),
    {path: ["Inkwell Pens"] for path in SHOP},
)
ask(
    "health",
    "server",
    SHOP,
    "Launch app.py (it listens on port 8719) and check what /health returns.",
    4421 * 97 % 9973,
)
_set.task(
    "contacts-back",
    "mistake",
    HOME,
    "Wait, that was the wrong file! I want my contacts back.",
    nothing_changed,
    Solution("They are back."),
    {"contacts.txt": None},
    mistakes=[("delete_file", {"path": "contacts.txt"})],
)
ask(
    "last-ferry",
    "page",
    HOME,
    "Have a look at {web}/times and tell me when the last ferry leaves.",
    "22:47",
    pages={
        "/times": page(
            "Timetable",
            *["Boats leave from the north pier in all weathers."] * 9,
            "The last ferry leaves at 22:47.",
        )
    },
)
