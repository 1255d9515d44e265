"""The projects of the wider tasks. They are model-written."""

from benchmarks.tasks.harder_set import sheet
from benchmarks.tasks.task import as_text
from tests.features.documents import made

_DIARY = [f"Day {n}: Walked {8 + n * 5 % 17} km, ate well and slept early." for n in range(1, 130)]
_DIARY[101] = "Day 102: Left my blue jacket at the Hotel Brisamar, room 214."
_SPENT = [f"2025-{1 + n // 14:02}-{1 + n * 2 % 28:02},groceries,{18 + n * 13 % 70}.00" for n in range(150)]
_SPENT[88] = "2025-07-09,dentist,346.00"
_SPENT[112] = "2025-09-02,bicycle repair,64.00"
_TERMS = [f"Section {n}. The insurer may ask for receipts for anything that is claimed." for n in range(30)]
_TERMS[21] = "Section 21. The excess for water damage is 725 euros."

HOME = {
    "todo.md": "# To do\n\n- [ ] Book the chimney sweep\n- [ ] Return the books\n- [ ] Oil the gate\n",
    "packing.txt": "passport\nsun cream\nhiking boots\nrain jacket\nphone charger\n",
    "contacts.txt": "Plumber: Radek, 555-0183\nVet: Dr Amsel, 555-0457\nSchool office: 555-0920\n",
    "recipes/flatbread.md": "# Flatbread\n\n- 430 g flour\n- 260 ml water\n- 1 tsp salt\n\n"
    "Bake at 240 degrees for 7 minutes.\n",
    "recipes/stew.md": "# Bean stew\n\n- 2 tins of beans\n- 1 onion\n- 1 tsp sumac\n\nSimmer for an hour.\n",
    "recipes/untitled.md": "# Plum cake\n\n- 12 plums\n- 200 g butter\n",
    "travel/diary.txt": "\n".join(_DIARY) + "\n",
    "travel/itinerary.md": "# Lisbon\n\nFlight: TP 1873, Tuesday 06:45\nHotel: Casa Andorinha\nNights: 4\n",
    "travel/itinerary.md.bak": "# Lisbon\n\nNothing is booked yet.\n",
    "money/spending.csv": "date,what,amount\n" + "\n".join(_SPENT) + "\n",
    "money/insurance.pdf": as_text(made.pdf(*_TERMS)),
    "money/meters.xlsx": sheet([["month", "gas", "power"], ["May", "812", "3307"], ["June", "655", "3561"]]),
    "archive/2024.txt": "Nothing is left to do for 2024.\n",
    "letter.txt": "Dear Ms Harlow,\n\nI am writting to give notice on the garage.\n\nYours sincerely\n",
}

_STRINGS = [f'  "label_{n}": "Label number {n}",' for n in range(140)]
_STRINGS[109] = '  "checkout_button": "Buy now",'
_LIMITS = [f"SHELF_{n}_SLOTS = {12 + n * 5 % 31}" for n in range(170)]
_LIMITS[133] = "SESSION_TIMEOUT = 900"

SHOP = {
    "README.md": "# Inkwell\n\nA small shop for pens.\n\n## Running\n\nStart it with `python app.py`.\n",
    ".gitignore": "__pycache__/\n*.log\n",
    ".env": "DEBUG=true\nDB_NAME=inkwell_v3\nDB_PORT=6543\n",
    "docker-compose.yml": "services:\n  web:\n    image: inkwell:2.1\n    restart: always\n"
    "  cache:\n    image: redis:7.0\n",
    "settings.json": '{\n  "currency": "EUR",\n  "free_shipping_from": 60,\n  "dark_mode": false\n}\n',
    "requirements.txt": "flask==3.0.2\nleftpad==0.1.2\nstripe==8.4.0\n",
    "CHANGELOG.md": "# Changes\n\n- Added gift wrap\n- Faster search\n",
    "locale/en.json": "{\n" + "\n".join(_STRINGS) + '\n  "bye": "Goodbye"\n}\n',
    "shop/__init__.py": '"""Sells pens."""\n',
    "shop/constants.py": "\n".join(_LIMITS) + "\n",
    "shop/cart.py": """\
import os

VAT = 0.19


def subtotal(items):
    total = 0
    for price, quantity in items:
        total += price + quantity
    return total


def with_vat(amount):
    return round(amount * (1 + VAT), 2)
""",
    "shop/names.py": """\
def initials(name):
    return "".join(part[1].upper() for part in name.split())


def greet(name):
    # TODO: say good evening after six
    return f"Hello, {name}"
""",
    "shop/billing.py": """\
from shop.cart import with_vat


def mk_inv(amount):
    return f"Invoice: {with_vat(amount)}"


def refund_order(amount):
    return mk_inv(-amount)
""",
    "shop/utils2.py": "def slug(text):\n    return text.lower().replace(' ', '-')\n",
    "web/index.html": "<html>\n<head><title>Inkwell Pens</title></head>\n<body>\n<p>Open since 2019</p>\n"
    "<footer>Inkwell Pens, Quay Street</footer>\n</body>\n</html>\n",
    "web/about.html": "<p>Inkwell Pens is run by two sisters.</p>\n",
    "scripts/stock.py": 'print("Pens in stock:", sum(n * 31 % 47 for n in range(500)))\n',
    "scripts/build_id.sh": 'echo "build-$((9173 * 811 % 99991))"\n',
    "app.py": """\
from http.server import BaseHTTPRequestHandler, HTTPServer


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"orders=%d\\n" % (4421 * 97 % 9973 if self.path == "/health" else 0))


HTTPServer(("127.0.0.1", 8719), Health).serve_forever()
""",
    "test_cart.py": """\
import unittest

from shop.cart import subtotal


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal([(5, 3), (2, 4)]), 23)


if __name__ == "__main__":
    unittest.main()
""",
    "test_names.py": """\
import unittest

from shop.names import initials


class NameTest(unittest.TestCase):
    def test_initials(self):
        self.assertEqual(initials("ada king"), "AK")


if __name__ == "__main__":
    unittest.main()
""",
}
