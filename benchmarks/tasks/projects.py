"""The small projects that the tasks work on. They are model-written, and everything in them is made up."""

from random import Random


def long_file(head, lines, planted):
    """Return the head and the lines as one text, with the planted lines at their positions."""
    return head + "".join(planted.get(number, line) + "\n" for number, line in enumerate(lines))


_random = Random(7)
_SHOPS = ["Corner Market", "Bakery", "Pharmacy", "Petrol station", "Hardware shop", "Greengrocer"]
_PARTS = ["bolt", "washer", "hinge", "bracket", "spring", "gasket", "rivet", "clamp"]
_VERBS = ["Fixed", "Improved", "Simplified", "Documented", "Sped up"]
_AREAS = ["the import dialog", "album sorting", "the print preview", "tag search", "the start screen"]

HOME = {
    "shopping.txt": "oat milk\nrye bread\nlentils\ndish soap\ntomatoes\ncoffee beans\n",
    "todo.md": """\
# To do

- Book the chimney sweep
- Return the library books
- Renew the parking permit
- Descale the kettle
""",
    "notes/wifi.txt": "Home network: Burrow\nGuest network: Burrow-Guest\nGuest password: quillfern-582\n",
    "notes/car.txt": "Last service: 12 March\nTyre pressure: 2.3 bar\nInsurance policy number: 7740913\n",
    "notes/misc.txt": "Bins go out on Tuesday.\nThe spare key is with the neighbours.\n",
    "notes/untitled.txt": "Packing for the coast\n\nrain jacket\nwalking boots\nbinoculars\n",
    "recipes/pancakes.md": """\
# Pancakes

- 250 g flour
- 2 eggs
- 400 ml milk
- 60 g sugar

Whisk, rest for 20 minutes, and fry in butter.
""",
    "recipes/sunday.md": "# Sunday stew\n\n- 3 carrots\n- 1 tin of chickpeas\n- 1 pinch of saffron\n",
    "recipes/quick.md": "# Quick noodles\n\n- 200 g noodles\n- 1 spoon of soy sauce\n- 1 lime\n",
    "money/expenses.csv": long_file(
        "date,payee,amount\n",
        [
            f"2024-{n // 25 + 1:02}-{n % 25 + 1:02},{_random.choice(_SHOPS)},{_random.uniform(3, 90):.2f}"
            for n in range(300)
        ],
        {213: "2024-09-14,Piano tuner,137.45"},
    ),
    "archive/holiday-2022.txt": "We took the night train and stayed for nine days.\n",
}

SHOP = {
    "README.md": "# Stockroom\n\nKeeps track of a small parts shop.\n\nTest it: `python3 test_pricing.py`\n",
    "stockroom/__init__.py": '"""A small parts shop."""\n',
    "stockroom/settings.py": """\
CURRENCY = "EUR"
TIMEOUT_SECONDS = 30
MAX_RETRIES = 3
LOW_STOCK_LEVEL = 12
""",
    "stockroom/pricing.py": """\
def line_total(price, quantity):
    return price * quantity


def apply_discount(price, percent):
    reduction = price * percent / 100
    return price + reduction
""",
    "stockroom/helpers.py": """\
def fmt(amount):
    return f"{amount:.2f} EUR"


def receipt_line(name, amount):
    return name + ": " + fmt(amount)
""",
    "stockroom/orders.py": """\
def is_open(order):
    return order["state"] == "open"


def estimate_postage(grams):
    return 4 + grams // 500
""",
    "test_pricing.py": """\
import unittest

from stockroom.pricing import apply_discount, line_total


class PricingTest(unittest.TestCase):
    def test_line_total(self):
        self.assertEqual(line_total(4, 3), 12)

    def test_apply_discount(self):
        self.assertEqual(apply_discount(200, 10), 180)
        self.assertEqual(apply_discount(80, 25), 60)


if __name__ == "__main__":
    unittest.main()
""",
    "report.py": """\
import csv
from pathlib import Path

with open(Path(__file__).parent / "data" / "stock.csv") as file:
    rows = list(csv.DictReader(file))
print("Units in stock:", sum(int(row["quantity"]) for row in rows))
""",
    "data/stock.csv": long_file(
        "code,name,quantity\n",
        [
            f"P-{1000 + n},{_random.choice(_PARTS)} {_random.randint(2, 40)} mm,{_random.randint(1, 400)}"
            for n in range(320)
        ],
        {241: "P-1241,brass flange,58"},
    ),
}

SITE = {
    "package.json": """\
{
  "name": "tidepool-cafe",
  "version": "1.4.2",
  "scripts": {
    "start": "node src/server.js"
  },
  "license": "MIT"
}
""",
    "config/app.json": """\
{
  "host": "localhost",
  "port": 3000,
  "debug": false,
  "language": "en"
}
""",
    "config/deploy.yaml": "region: north\nreplicas: 2\nbucket: marlowick-assets\nkeep_releases: 5\n",
    "public/index.html": """\
<!doctype html>
<html>
  <head>
    <title>Tidepool Cafe</title>
  </head>
  <body>
    <h1>Welcom to our cafe</h1>
    <p>Open every day from 8 to 17.</p>
  </body>
</html>
""",
    "public/style.css": "body {\n  font-family: serif;\n  color: #223344;\n}\n",
    "src/server.js": """\
const http = require("http");
const config = require("../config/app.json");

http.createServer((request, response) => response.end("ok")).listen(config.port);
""",
    "scripts/build_id.sh": """\
#!/bin/sh
id=17
for step in 3 5 7 11 13; do
  id=$(((id * 7919 + step) % 999983))
done
echo "Build id: $id"
""",
    ".gitignore": "node_modules/\n.env\n",
    "debug.log": "server started\nserver stopped\n",
}

MANUAL = {
    "README.md": "# Lanternfish manual\n\nThe manual of a photo organiser. The pages are in `docs`.\n",
    "docs/install.md": "# Installing\n\nUnpack the archive and start it.\nIt needs 640 MB of disk.\n",
    "docs/faq.md": """\
# Questions

## Can I undo an import?
Yes, until you close the program.

## How large can an album be?
An album holds at most 8,350 photos.
""",
    "docs/sharing.md": """\
# Sharing

QuickSend mails an album to a friend.
Choose an album and press the arrow.
Large photos are made smaller by QuickSend.
You can turn QuickSend off in the settings.
""",
    "CHANGELOG.md": long_file(
        "# Changes\n\n",
        [f"- Build {940 - n}: {_random.choice(_VERBS)} {_random.choice(_AREAS)}." for n in range(240)],
        {176: "- Build 764: Added a Portugese translation."},
    ),
    "wordcount.py": """\
def count_words(text):
    return len(text.split())


def longest_word(text):
    words = text.split()
    return min(words, key=len)
""",
    "test_wordcount.py": """\
import unittest

from wordcount import count_words, longest_word


class WordTest(unittest.TestCase):
    def test_count_words(self):
        self.assertEqual(count_words("one two three"), 3)

    def test_longest_word(self):
        self.assertEqual(longest_word("a lantern glows"), "lantern")
        self.assertEqual(longest_word("sort my photographs"), "photographs")


if __name__ == "__main__":
    unittest.main()
""",
}
