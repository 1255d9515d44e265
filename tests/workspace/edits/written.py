"""Near-miss edits and patches that a model wrote and labelled one by one, as a small model might slip.

The rules were tuned on `TUNED`. `HELD_OUT` was written before its author read the rules, and no rule was
changed for its results. That author did write some of the rules afterwards, so it is not independent.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Written:
    name: str
    tool: str
    before: str
    arguments: dict
    meant: dict | None
    """Parts of the file, and what each should become. None where the call is ambiguous or wrong."""
    other_slip: bool = False
    """Whether it slips in more than layout: in words, quotes, escapes, blank lines or the format."""
    refusal: str = ""
    """Words of the answer, if the call is refused."""

    @property
    def after(self):
        text = self.before
        for part, replacement in self.meant.items():
            assert text.count(part) == 1, self.name
            text = text.replace(part, replacement)
        return text


def edit(name, before, old, new, meant, replace_all=False, **labels):
    arguments = {"old_text": old, "new_text": new, "replace_all": replace_all}
    return Written(name, "replace_in_file", before, arguments, meant, **labels)


def patch(name, before, text, meant, **labels):
    return Written(name, "apply_file_patch", before, {"patch": text}, meant, **labels)


CART_PY = '''\
import os
import sys


class Cart:
    """A shopping cart."""

    def __init__(self):
        self.items = []
        self.discount = 0

    def add(self, item, qty=1):
        if qty <= 0:
            raise ValueError("qty must be positive")
        for _ in range(qty):
            self.items.append(item)
        return self

    def total(self):
        total = 0
        for item in self.items:
            total += item.price
        return total

    def clear(self):
        self.items = []
        return self


def main():
    cart = Cart()
    print(cart.total())
'''
LOAD_GO = """\
package main

import "fmt"

func load(p string) error {
\tf, err := open(p)
\tif err != nil {
\t\treturn err
\t}
\tdefer f.Close()
\tn, err := f.Read(buf)
\tif err != nil {
\t\treturn err
\t}
\tfmt.Println(n)
\treturn nil
}
"""
SERVER_JS = """\
const express = require('express');
const app = express();

app.get('/', (req, res) => {
  if (req.query.name) {
    res.send(`Hi ${req.query.name}`);
  } else {
    res.send('Hi');
  }
});

app.listen(3000, () => {
  console.log('up');
});
"""
SERVICES_YAML = """\
services:
  web:
    image: nginx
    ports:
      - "80:80"
    environment:
      - A=1
  db:
    image: postgres
    environment:
      - A=1
"""
APP_MAKE = """\
CC = gcc

all: main.o
\t$(CC) -o app main.o

clean:
\trm -f *.o
"""
README_MD = """\
# Title

Intro line. \x20
Second line.

## Install

```sh
pip install x
```

- one
- two
  - nested

---

End
"""
REPO_KT = """\
package a

class Repo(private val api: Api) {
    suspend fun load(id: Int): User {
        val user = api.get(id)
        return user
    }

    fun name() = "repo"
}
"""
USERS_SQL = """\
-- users
CREATE TABLE u (
  id INT,
  name TEXT
);
-- old note
SELECT 1;
"""
PACKAGE_JSON = """\
{
  "name": "x",
  "scripts": {
    "test": "jest"
  },
  "version": "1.0.0"
}"""
STEPS_TXT = "Steps\n1: wash\n2: dry\n3: fold\n"
STOCK_PY = """\
import csv


class Stock:
    def __init__(self):
        self.items = {}

    def add(self, name, count):
        if count <= 0:
            raise ValueError("count must be positive")
        self.items[name] = self.items.get(name, 0) + count
        self.save()

    def remove(self, name):
        if name not in self.items:
            return False
        del self.items[name]
        self.save()
        return True

    def low(self, limit):
        names = []
        for name, count in self.items.items():
            if count < limit:
                names.append(name)
        return names


def load(path):
    stock = Stock()
    with open(path) as handle:
        for row in csv.reader(handle):
            stock.add(row[0], int(row[1]))
    return stock
"""
QUEUE_GO = """\
package queue

import "errors"

func (q *Queue) Push(job Job) error {
\tq.mu.Lock()
\tdefer q.mu.Unlock()
\tif q.closed {
\t\treturn errors.New("closed")
\t}
\tq.jobs = append(q.jobs, job)
\treturn nil
}

func (q *Queue) Close() error {
\tq.mu.Lock()
\tdefer q.mu.Unlock()
\tq.closed = true
\treturn nil
}
"""
USERS_TS = """\
import { db } from './db';

export async function findUser(id: string) {
  const user = await db.users.get(id);
  if (!user) {
    throw new Error('not found');
  }
  return user;
}

export async function rename(id: string, name: string) {
  const user = await db.users.get(id);
  if (user) {
    user.name = name;
    await db.users.put(user);
  }
}
"""
BANK_CS = """\
namespace Shop
{
    public class Bank
    {
        private decimal balance;

        public void Deposit(decimal amount)
        {
            balance += amount;
            Log(amount);
        }

        public void Withdraw(decimal amount)
        {
            balance -= amount;
            Log(amount);
        }
    }
}
""".replace("\n", "\r\n")
COMPOSE_YAML = """\
services:
  web:
    image: nginx:1.25
    ports:
      - "80:80"
    restart: always
  db:
    image: postgres:15
    environment:
      POSTGRES_DB: shop
    restart: always
"""
TEST_MAKE = """\
CC = gcc

build:
\t$(CC) -o app main.c

test: build
\t./app --test

clean:
\trm -f app
"""
PARSE_RS = """\
use std::fs;

fn count(path: &str) -> usize {
    let text = fs::read_to_string(path).unwrap();
    let mut total = 0;

    for line in text.lines() {
        if line.is_empty() {
            continue;
        }
        total += 1;
    }

    total
}

fn main() {
    println!("{}", count("a.txt"));
}
"""
MAILER_RB = """\
class Mailer
  def welcome(user)
    return unless user.email \x20
    deliver(user, "Welcome")
  end

  def goodbye(user)
    deliver(user, "Goodbye")
  end
end"""
PAGE_HTML = """\
<body>
  <nav>
    <ul>
      <li>Home</li>
      <li>About</li>
    </ul>
  </nav>
  <p>Hello</p>
</body>
"""
BACKUP_SH = """\
#!/bin/sh
for dir in "$@"; do
  if [ -d "$dir" ]; then
    tar czf "$dir.tgz" "$dir"
  fi
done
echo done
"""
SCREEN_KT = """\
class Screen(private val api: Api) {
    fun refresh() {
        scope.launch {
            show(Loading)
            val items = api.items()
            show(Ready(items))
        }
    }

    fun retry() {
        show(Loading)
        refresh()
    }
}
"""
NOTES_MD = """\
# Setup

Install it:

```sh
pip install shop
```

- Linux
  - Debian
- macOS
"""
SETTINGS_JSON = """\
{
\t"name": "shop",
\t"scripts": {
\t\t"test": "jest"
\t}
}
"""
CART_CRLF = CART_PY.replace("\n", "\r\n")

# fmt: off
TUNED = [
    edit("dedented method", CART_PY, "def total(self):\n    total = 0",
        "def total(self):\n    # sum\n    total = 0",
        {"        total = 0\n": "        # sum\n        total = 0\n"}),
    edit("first line unindented, rest true", CART_PY,
        "for item in self.items:\n            total += item.price",
        "for item in self.items:\n            if item.ok:\n                total += item.price",
        {"            total += item.price\n":
             "            if item.ok:\n                total += item.price\n"}),
    edit("2 spaces for 4", CART_PY, "  def clear(self):\n    self.items = []\n    return self",
        "  def clear(self):\n    if self.items:\n      self.items = []\n    return self",
        {"clear(self):\n        self.items = []\n":
             "clear(self):\n        if self.items:\n            self.items = []\n"}),
    edit("tabs for spaces", CART_PY, "\t\tfor item in self.items:\n\t\t\ttotal += item.price",
        "\t\tfor item in self.items:\n\t\t\ttotal += item.price * item.qty",
        {"item.price\n": "item.price * item.qty\n"}),
    edit("one line exact, new lines flush", CART_PY, "return total", "total -= self.discount\nreturn total",
        {"        return total\n": "        total -= self.discount\n        return total\n"}),
    edit("one line exact, new lines true", CART_PY, "return total",
        "total -= self.discount\n        return total",
        {"        return total\n": "        total -= self.discount\n        return total\n"}),
    edit("one line, new block relative", CART_PY, "return total",
        "if total < 0:\n    return 0\nreturn total",
        {"        return total\n": "        if total < 0:\n            return 0\n        return total\n"}),
    edit("half indent substring", CART_PY, "    return total", "    total = round(total)\n    return total",
        {"        return total\n": "        total = round(total)\n        return total\n"}),
    edit("old bare, new fully indented", CART_PY, "return total", "        return round(total)",
        {"return total\n": "return round(total)\n"}),
    edit("blank line left out", CART_PY, "        return total\n    def clear(self):",
        "        return total\n    def reset(self):", {"def clear": "def reset"}, other_slip=True,
        refusal="blank lines"),
    edit("one blank for two", CART_PY, "import sys\n\nclass Cart:", "import sys\n\nclass Basket:",
        {"class Cart": "class Basket"}, other_slip=True, refusal="blank lines"),
    edit("trailing blanks", CART_PY, "        total = 0 \n        for item in self.items:  ",
        "        total = 0.0\n        for item in self.items:", {"total = 0\n": "total = 0.0\n"}),
    edit("leading newline", CART_PY, "\ndef total(self):\n    total = 0\n",
        "\ndef total(self):\n    total = 0.0\n", {"total = 0\n": "total = 0.0\n"}),
    edit("line numbers colon", CART_PY,
        "21:         for item in self.items:\n22:             total += item.price",
        "21:         for item in self.items:\n22:             total += item.price * item.qty",
        {"item.price\n": "item.price * item.qty\n"}),
    edit("line numbers old only", CART_PY, "22\t            total += item.price",
        "            total += item.price * item.qty", {"item.price\n": "item.price * item.qty\n"}),
    edit("line numbers pipe", CART_PY, "22 |             total += item.price",
        "22 |             total += item.price * item.qty", {"item.price\n": "item.price * item.qty\n"}),
    edit("fenced both", CART_PY, "```python\ntotal += item.price\n```",
        "```python\ntotal += item.price * item.qty\n```", {"item.price\n": "item.price * item.qty\n"}),
    edit("escaped newline", CART_PY, "total = 0\\n        for item in self.items:",
        "total = 0.0\\n        for item in self.items:", {"total = 0\n": "total = 0.0\n"}, other_slip=True,
        refusal="literal \\n"),
    edit("quotes swapped", CART_PY, "raise ValueError('qty must be positive')",
        "raise ValueError('bad qty')", {'"qty must be positive"': "'bad qty'"}, other_slip=True,
        refusal="other quotes"),
    edit("ellipsis", CART_PY, "def total(self):\n    ...\n    return total",
        "def total(self):\n    ...\n    return round(total)", None, other_slip=True,
        refusal="leave lines out"),
    edit("ambiguous", CART_PY, "self.items = []", "self.items = list()", None, refusal="places"),
    edit("ambiguous loose", CART_PY, "\tself.items = []  ", "\tself.items = list()", None, refusal="places"),
    edit("wrong word", CART_PY, "for it in self.items:\n    total += it.price", "total = sum(self.items)",
        None, other_slip=True, refusal="not found"),
    edit("delete dedented", CART_PY, 'if qty <= 0:\n    raise ValueError("qty must be positive")\n', "",
        {'        if qty <= 0:\n            raise ValueError("qty must be positive")\n': ""}),
    edit("delete one line with newline", CART_PY, "self.discount = 0\n", "",
        {"        self.discount = 0\n": ""}),
    edit("delete middle line with newline", CART_PY, "total = 0\n", "", {"        total = 0\n": ""}),
    edit("wrap in try", CART_PY, "cart = Cart()\nprint(cart.total())",
        "try:\n    cart = Cart()\n    print(cart.total())\nexcept Exception:\n    pass",
        {"    cart = Cart()\n    print(cart.total())\n":
             "    try:\n        cart = Cart()\n        print(cart.total())\n    except Exception:\n"
        "        pass\n"}),
    edit("add method after", CART_PY, "def clear(self):\n    self.items = []\n    return self",
        "def clear(self):\n    self.items = []\n    return self\n\ndef size(self):\n"
        "    return len(self.items)",
        {"        return self\n\n\n":
             "        return self\n\n    def size(self):\n        return len(self.items)\n\n\n"}),
    edit("over-indented", CART_PY, "        def main():\n            cart = Cart()",
        "        def main(argv):\n            cart = Cart()", {"main()": "main(argv)"}),
    edit("all flush", CART_PY, "for item in self.items:\ntotal += item.price",
        "for item in self.items:\ntotal += item.price * item.qty",
        {"item.price\n": "item.price * item.qty\n"}),
    edit("top-level after last line", CART_PY, "print(cart.total())",
        "print(cart.total())\n\n\nif __name__ == '__main__':\n    main()",
        {"print(cart.total())\n": "print(cart.total())\n\n\nif __name__ == '__main__':\n    main()\n"}),
    edit("new method after a line, true indent", CART_PY, "return total",
        "return total\n\n    def size(self):\n        return 1",
        {"return total\n": "return total\n\n    def size(self):\n        return 1\n"}),
    edit("old ends in newline, new not", CART_PY, "import os\n", "import re",
        {"import os\n": "import re\n"}),
    edit("crlf dedent", CART_CRLF, "total = 0\nfor item in self.items:",
        "total = 0\nn = 0\nfor item in self.items:", {"total = 0\r\n": "total = 0\r\n        n = 0\r\n"}),
    edit("go spaces", LOAD_GO, "    defer f.Close()\n    n, err := f.Read(buf)",
        "    defer f.Close()\n    if f == nil {\n        return nil\n    }\n    n, err := f.Read(buf)",
        {"Close()\n": "Close()\n\tif f == nil {\n\t\treturn nil\n\t}\n"}),
    edit("go ambiguous", LOAD_GO, "if err != nil {\n    return err\n}",
        "if err != nil {\n    return wrap(err)\n}", None, refusal="places"),
    edit("go all", LOAD_GO, "if err != nil {\n    return err\n}",
        "if err != nil {\n    return wrap(err)\n}",
        {"err\n\t}\n\tfmt": "wrap(err)\n\t}\n\tfmt", "err\n\t}\n\tdefer": "wrap(err)\n\t}\n\tdefer"},
        replace_all=True, refusal="only exact matches"),
    edit("go one line, new with spaces", LOAD_GO, "fmt.Println(n)", "if n > 0 {\n    fmt.Println(n)\n}",
        {"\tfmt.Println(n)\n": "\tif n > 0 {\n\t\tfmt.Println(n)\n\t}\n"}),
    edit("js 4 for 2", SERVER_JS, "    } else {\n        res.send('Hi');\n    }",
        "    } else {\n        log();\n        res.send('Hi');\n    }",
        {"    res.send('Hi');": "    log();\n    res.send('Hi');"}),
    edit("js no semicolon", SERVER_JS, "const express = require('express')\nconst app = express()",
        "const express = require('express')\nconst app = express(1)", {"express()": "express(1)"},
        other_slip=True, refusal="semicolon"),
    edit("js partial ends", SERVER_JS, "(req.query.name) {\nres.send(`Hi",
        "(req.query.name) {\nres.json(`Hi", {"send(`": "json(`"}, refusal="blank lines"),
    edit("yaml dedent", SERVICES_YAML, 'ports:\n  - "80:80"', 'ports:\n  - "80:80"\n  - "443:443"',
        {'80"\n': '80"\n      - "443:443"\n'}),
    edit("yaml one line add sibling", SERVICES_YAML, "image: nginx", "image: nginx\nrestart: always",
        {"nginx\n": "nginx\n    restart: always\n"}),
    edit("make spaces", APP_MAKE, "clean:\n    rm -f *.o", "clean:\n    rm -f *.o\n    rm -f app",
        {"*.o\n": "*.o\n\trm -f app\n"}),
    edit("md hard break", README_MD, "Intro line.\nSecond line.", "Intro line.\nSecond line!",
        {"Second line.": "Second line!"}),
    edit("md real fence", README_MD, "```sh\npip install x\n```", "```sh\nuv add x\n```",
        {"pip install x": "uv add x"}),
    edit("json flat", PACKAGE_JSON, '"scripts": {\n"test": "jest"\n},',
        '"scripts": {\n"test": "vitest"\n},', {"jest": "vitest"}),
    edit("json one line", PACKAGE_JSON, '"scripts": { "test": "jest" }', '"scripts": { "test": "vitest" }',
        {"jest": "vitest"}, other_slip=True, refusal="blank lines"),
    edit("real numbers", STEPS_TXT, "2: dry \n3: fold", "2: dry\n3: iron\n4: fold",
        {"3: fold": "3: iron\n4: fold"}),
    edit("nbsp indent", REPO_KT, '\xa0\xa0\xa0\xa0fun name() = "repo"', '\xa0\xa0\xa0\xa0fun name() = "r"',
        {'"repo"': '"r"'}, refusal="indented as in the file"),
    edit("kt 3 spaces", REPO_KT, "   suspend fun load(id: Int): User {\n       val user = api.get(id)",
        "   suspend fun load(id: Int): User {\n       check(id > 0)\n       val user = api.get(id)",
        {"        val user": "        check(id > 0)\n        val user"}),
    edit("already applied", CART_PY, "total += item.cost", "total += item.price", None, other_slip=True,
        refusal="already in the file"),
    patch("bare hunk", CART_PY,
        "-            total += item.price\n+            total += item.price * item.qty\n",
        {"item.price\n": "item.price * item.qty\n"}),
    patch("wrong numbers", CART_PY,
        "--- a/a.py\n+++ b/a.py\n@@ -3,7 +3,9 @@\n         for item in self.items:\n"
        "-            total += item.price\n+            total += item.price * item.qty\n"
        "         return total\n", {"item.price\n": "item.price * item.qty\n"}),
    patch("context lacks its space", CART_PY,
        "@@ -19,4 +19,5 @@\n    def total(self):\n        total = 0\n+        n = 0\n"
        "        for item in self.items:\n", {"total = 0\n": "total = 0\n        n = 0\n"}),
    patch("sign replaces a space", CART_PY,
        "@@\n        for item in self.items:\n-           total += item.price\n"
        "+           total += item.price * item.qty\n        return total\n",
        {"item.price\n": "item.price * item.qty\n"}),
    patch("sign replaces a space, add only", CART_PY,
        "@@\n        total = 0\n+       n = 0\n        for item in self.items:\n",
        {"total = 0\n": "total = 0\n        n = 0\n"}),
    patch("space after sign", CART_PY, "@@\n- import os\n+ import re\n  import sys\n",
        {"import os": "import re"}),
    patch("space after sign, context normal", CART_PY, "@@\n import os\n+ import re\n import sys\n",
        {"import os\n": "import os\nimport re\n"}),
    patch("flush context", CART_PY, "@@\nimport os\n+import re\nimport sys\n",
        {"import os\n": "import os\nimport re\n"}),
    patch("prose around", CART_PY,
        "Here is the fix:\n\n```diff\n@@ -22 +22 @@\n-            total += item.price\n"
        "+            total += item.price * item.qty\n```\n\n- This multiplies by quantity.\n",
        {"item.price\n": "item.price * item.qty\n"}),
    patch("begin patch", CART_PY,
        "*** Begin Patch\n*** Update File: a.py\n@@ def total(self):\n"
        "-            total += item.price\n+            total += item.price * item.qty\n"
        "*** End Patch", {"item.price\n": "item.price * item.qty\n"}),
    patch("header picks", CART_PY,
        "@@ def clear(self):\n-        self.items = []\n+        self.items.clear()\n",
        {"clear(self):\n        self.items = []": "clear(self):\n        self.items.clear()"}),
    patch("ambiguous no numbers", CART_PY, "@@\n-        self.items = []\n+        self.items.clear()\n",
        None, refusal="places"),
    patch("ambiguous invented number", CART_PY,
        "@@ -1,1 +1,1 @@\n-        self.items = []\n+        self.items.clear()\n", None, refusal="places"),
    patch("search replace", CART_PY,
        "<<<<<<< SEARCH\n            total += item.price\n=======\n"
        "            total += item.price * item.qty\n>>>>>>> REPLACE\n",
        {"item.price\n": "item.price * item.qty\n"}, other_slip=True, refusal="SEARCH/REPLACE"),
    patch("out of order", CART_PY,
        "@@ -31 +31 @@\n-    cart = Cart()\n+    cart = Cart().clear()\n@@ -1 +1 @@\n-import os\n"
        "+import re\n", {"import os": "import re", "= Cart()": "= Cart().clear()"}),
    patch("ellipsis between", CART_PY,
        "@@\n-import os\n+import re\n...\n-    cart = Cart()\n+    cart = Cart().clear()\n",
        {"import os": "import re", "= Cart()": "= Cart().clear()"}, other_slip=True),
    patch("dedented", CART_PY,
        "@@\n def total(self):\n     total = 0\n+    if not self.items:\n+        return 0\n"
        "     for item in self.items:\n",
        {"total = 0\n": "total = 0\n        if not self.items:\n            return 0\n"}),
    patch("blank context dropped", CART_PY,
        "@@\n         return total\n-    def clear(self):\n+    def reset(self):\n"
        "         self.items = []\n", {"def clear": "def reset"}, other_slip=True),
    patch("blank context invented", CART_PY,
        "@@\n         total = 0\n \n         for item in self.items:\n"
        "-            total += item.price\n+            total += item.price * item.qty\n",
        {"item.price\n": "item.price * item.qty\n"}, other_slip=True),
    patch("plus forgotten", CART_PY,
        "@@\n         total = 0\n         n = 0\n+        m = 0\n         for item in self.items:\n", None,
        other_slip=True, refusal="does not match"),
    patch("plus before minus", CART_PY,
        "@@\n+            total += item.price * item.qty\n-            total += item.price\n",
        {"item.price\n": "item.price * item.qty\n"}),
    patch("insert only by number", CART_PY, "@@ -2,0 +3,1 @@\n+import re\n",
        {"import sys\n": "import sys\nimport re\n"}),
    patch("insert only no place", CART_PY, "@@\n+import re\n", None, refusal="no unchanged lines"),
    patch("insert under header", CART_PY, "@@ -10,0 +11,1 @@ def total(self):\n+        n = 0\n", None,
        refusal="no unchanged lines"),
    patch("whole as new", CART_PY, "@@ -0,0 +1,2 @@\n+import os\n+import sys\n", None, other_slip=True,
        refusal="there already"),
    patch("already applied", CART_PY, "@@\n import os\n+import sys\n \n", None, other_slip=True,
        refusal="applied already"),
    patch("already applied, leading context only", CART_PY, "@@\n import os\n+import sys\n", None,
        other_slip=True, refusal="there already"),
    patch("indented patch", CART_PY,
        "    @@ -1,2 +1,2 @@\n    -import os\n    +import re\n     import sys\n",
        {"import os": "import re"}),
    patch("escaped", CART_PY, "@@ -1,2 +1,2 @@\\n-import os\\n+import re\\n import sys\\n",
        {"import os": "import re"}, other_slip=True, refusal="literal \\n"),
    patch("crlf file", CART_CRLF, "@@\n import os\n+import re\n import sys\n",
        {"import os\r\n": "import os\r\nimport re\r\n"}),
    patch("go spaces", LOAD_GO,
        "@@ -10,2 +10,5 @@\n     defer f.Close()\n+    if f == nil {\n+        return nil\n+    }\n"
        "     n, err := f.Read(buf)\n", {"Close()\n": "Close()\n\tif f == nil {\n\t\treturn nil\n\t}\n"}),
    patch("md bullet context no space", README_MD, "@@\n- one\n- two\n+- three\n", None,
        refusal="does not match"),
    patch("md bullets right", README_MD, "@@\n - one\n-- two\n+- deux\n   - nested\n", {"- two": "- deux"}),
    patch("md bullet single sign", README_MD, "@@\n - one\n- two\n+ deux\n", {"- two": "- deux"},
        other_slip=True, refusal="does not match"),
    patch("md rule removed", README_MD, "@@\n   - nested\n \n----\n-\n End\n", {"---\n\n": ""}),
    patch("md fence in fence", README_MD, "```diff\n@@\n ```sh\n-pip install x\n+uv add x\n ```\n```",
        {"pip install x": "uv add x"}),
    patch("sql comment removed", USERS_SQL, "@@\n );\n--- old note\n+-- new note\n SELECT 1;\n",
        {"old note": "new note"}),
    patch("json no eol", PACKAGE_JSON,
        '@@\n-  "version": "1.0.0"\n+  "version": "1.0.0",\n+  "private": true\n }\n',
        {'"1.0.0"': '"1.0.0",\n  "private": true'}),
    patch("yaml context no space", SERVICES_YAML, '@@\n    ports:\n      - "80:80"\n+      - "443:443"\n',
        {'80"\n': '80"\n      - "443:443"\n'}),
    patch("numbered lines", CART_PY,
        "@@\n 21:         for item in self.items:\n-22:             total += item.price\n"
        "+22:             total += item.price * item.qty\n", {"item.price\n": "item.price * item.qty\n"}),
    patch("other file too", CART_PY,
        "--- a/a.py\n+++ b/a.py\n@@\n-import os\n+import re\n--- a/b.py\n+++ b/b.py\n@@\n"
        "-import sys\n+import io\n", None, other_slip=True, refusal="several files"),
    patch("two fences", CART_PY,
        "```diff\n-import os\n+import re\n```\nand\n```diff\n-    cart = Cart()\n"
        "+    cart = Cart().clear()\n```", {"import os": "import re", "= Cart()": "= Cart().clear()"}),
    patch("added line continues unsigned at end", CART_PY,
        "@@\n     print(cart.total())\n+\n+def f():\n    return 1\n", None, other_slip=True,
        refusal="does not match"),
    patch("unsigned flush tail", CART_PY, "@@\n-import sys\n+import sys, io\nimport json\n", None,
        other_slip=True, refusal="does not match"),
    patch("normal diff", CART_PY, "1c1\n< import os\n---\n> import re\n", {"import os": "import re"},
        other_slip=True, refusal="a unified one"),
]

HELD_OUT = [
    edit("a guard before a return, flush", STOCK_PY, "return names", "names.sort()\nreturn names",
        {"        return names": "        names.sort()\n        return names"}),
    edit("a block before a return, relative", STOCK_PY, "return stock",
        "if not stock.items:\n    raise ValueError(path)\nreturn stock",
        {"    return stock": "    if not stock.items:\n        raise ValueError(path)\n    return stock"}),
    edit("a line after a statement, flush", STOCK_PY, "del self.items[name]",
        "del self.items[name]\nprint(name)",
        {"        del self.items[name]\n": "        del self.items[name]\n        print(name)\n"}),
    edit("a field after the last of its block, flush", STOCK_PY, "self.items = {}",
        "self.items = {}\nself.dirty = False",
        {"        self.items = {}\n": "        self.items = {}\n        self.dirty = False\n"},
        refusal="unclear how deep"),
    edit("a statement wrapped in try, relative", STOCK_PY, "stock.add(row[0], int(row[1]))",
        "try:\n    stock.add(row[0], int(row[1]))\nexcept ValueError:\n    continue",
        {"            stock.add(row[0], int(row[1]))":
             "            try:\n                stock.add(row[0], int(row[1]))\n"
        "            except ValueError:\n                continue"}),
    edit("later lines at the file's depth", STOCK_PY, "names = []", "names = []\n        seen = set()",
        {"        names = []\n": "        names = []\n        seen = set()\n"}),
    edit("a function after the last return", STOCK_PY, "return stock",
        "return stock\n\n\ndef empty():\n    return Stock()",
        {"    return stock\n": "    return stock\n\n\ndef empty():\n    return Stock()\n"}),
    edit("a method after a return, at the file's depth", STOCK_PY, "return True",
        "return True\n\n    def clear(self):\n        self.items.clear()",
        {"        return True\n":
             "        return True\n\n    def clear(self):\n        self.items.clear()\n"}),
    edit("a docstring under a method's head, relative", STOCK_PY, "def low(self, limit):",
        'def low(self, limit):\n    """Names that run short."""',
        {"    def low(self, limit):\n":
             '    def low(self, limit):\n        """Names that run short."""\n'}),
    edit("a decorator above a method, flush", STOCK_PY, "def remove(self, name):",
        "@locked\ndef remove(self, name):", {"    def remove": "    @locked\n    def remove"}),
    edit("Go: a check before a line, spaces for tabs", QUEUE_GO, "q.jobs = append(q.jobs, job)",
        "if job == nil {\n    return errNil\n}\nq.jobs = append(q.jobs, job)",
        {"\tq.jobs = append": "\tif job == nil {\n\t\treturn errNil\n\t}\n\tq.jobs = append"}),
    edit("Go: a line after another, flush", QUEUE_GO, "q.closed = true",
        "q.closed = true\nq.cond.Broadcast()",
        {"\tq.closed = true\n": "\tq.closed = true\n\tq.cond.Broadcast()\n"}),
    edit("TS: one line becomes two, flush", USERS_TS, "user.name = name;",
        "user.name = name.trim();\nuser.updated = Date.now();",
        {"    user.name = name;\n": "    user.name = name.trim();\n    user.updated = Date.now();\n"}),
    edit("TS: a log before a throw, flush", USERS_TS, "throw new Error('not found');",
        "console.warn(id);\nthrow new Error('not found');",
        {"    throw new": "    console.warn(id);\n    throw new"}),
    edit("C#: a guard before a line, LF for CRLF", BANK_CS, "balance -= amount;",
        "if (amount > balance)\n{\n    throw new InvalidOperationException();\n}\nbalance -= amount;",
        {"            balance -= amount;":
             "            if (amount > balance)\r\n            {\r\n"
        "                throw new InvalidOperationException();\r\n            }\r\n"
        "            balance -= amount;"}),
    edit("YAML: a key after a key, flush", COMPOSE_YAML, "image: nginx:1.25",
        "image: nginx:1.27\ncontainer_name: web",
        {"    image: nginx:1.25\n": "    image: nginx:1.27\n    container_name: web\n"}),
    edit("YAML: an item after the last item, flush", COMPOSE_YAML, '- "80:80"', '- "80:80"\n- "443:443"',
        {'      - "80:80"\n': '      - "80:80"\n      - "443:443"\n'}, refusal="unclear how deep"),
    edit("YAML: a top-level key or a variable", COMPOSE_YAML, "POSTGRES_DB: shop",
        "POSTGRES_DB: shop\nPOSTGRES_USER: admin",
        {"      POSTGRES_DB: shop\n": "      POSTGRES_DB: shop\n      POSTGRES_USER: admin\n"},
        refusal="unclear how deep"),
    edit("HTML: an item after an item, flush", PAGE_HTML, "<li>Home</li>", "<li>Home</li>\n<li>Shop</li>",
        {"      <li>Home</li>\n": "      <li>Home</li>\n      <li>Shop</li>\n"}),
    edit("make: a target after a recipe", TEST_MAKE, "./app --test",
        "./app --test\n\nlint:\n\tcppcheck main.c",
        {"\t./app --test\n": "\t./app --test\n\nlint:\n\tcppcheck main.c\n"}),
    edit("make: a command before a command, flush", TEST_MAKE, "rm -f app", "rm -f *.o\nrm -f app",
        {"\trm -f app": "\trm -f *.o\n\trm -f app"}),
    edit("sh: a here-document before a command", BACKUP_SH, 'tar czf "$dir.tgz" "$dir"',
        'cat <<END\nSaving $dir\nEND\n    tar czf "$dir.tgz" "$dir"',
        {"    tar czf": "    cat <<END\nSaving $dir\nEND\n    tar czf"}),
    edit("Python: a call after a file's last return line", STOCK_PY, "names.append(name)",
        "names.append(name)\nprint(name)", None, refusal="unclear how deep"),
    edit("Markdown: a nested item or an outer one", NOTES_MD, "- Debian", "- Debian\n- Fedora", None,
        refusal="unclear how deep"),
    edit("one line that stands twice", STOCK_PY, "self.save()", "self.dirty = True\nself.save()", None,
        refusal="places"),
    edit("a method's body, flush", STOCK_PY, "if name not in self.items:\n    return False",
        "if name not in self.items:\n    raise KeyError(name)",
        {"            return False": "            raise KeyError(name)"}),
    edit("a whole method, flush", STOCK_PY, "def __init__(self):\n    self.items = {}",
        "def __init__(self, items=None):\n    self.items = items or {}\n    self.dirty = False",
        {"    def __init__(self):\n        self.items = {}":
             "    def __init__(self, items=None):\n        self.items = items or {}\n"
        "        self.dirty = False"}),
    edit("two spaces for four", STOCK_PY,
        "  for name, count in self.items.items():\n    if count < limit:\n      names.append(name)",
        "  for name, count in self.items.items():\n    if count <= limit:\n"
        "      names.append(name)\n      print(name)",
        {"if count < limit:\n                names.append(name)":
             "if count <= limit:\n                names.append(name)\n                print(name)"}),
    edit("one level too shallow", STOCK_PY, "    del self.items[name]\n    self.save()",
        "    self.items.pop(name)\n    self.save()", {"del self.items[name]": "self.items.pop(name)"}),
    edit("one line, too deep", STOCK_PY, "        stock = Stock()",
        "        stock = Stock()\n        stock.path = path",
        {"    stock = Stock()\n": "    stock = Stock()\n    stock.path = path\n"}),
    edit("Go: four spaces for tabs", QUEUE_GO,
        '    if q.closed {\n        return errors.New("closed")\n    }',
        "    if q.closed {\n        return ErrClosed\n    }", {'errors.New("closed")': "ErrClosed"}),
    edit("Go: spaces, and a deeper new block", QUEUE_GO, "    q.closed = true\n    return nil",
        "    for _, job := range q.jobs {\n        job.Cancel()\n    }\n    q.closed = true\n"
        "    return nil",
        {"\tq.closed = true": "\tfor _, job := range q.jobs {\n\t\tjob.Cancel()\n\t}\n\tq.closed = true"}),
    edit("Go: spaces, in both functions", QUEUE_GO, "    q.mu.Lock()\n    defer q.mu.Unlock()",
        "    defer q.lock()()", None, refusal="places"),
    edit("TS: four spaces for two", USERS_TS, "    if (user) {\n        user.name = name;",
        "    if (user && name) {\n        user.name = name;", {"if (user) {": "if (user && name) {"}),
    edit("C#: LF, exact otherwise", BANK_CS, "            balance += amount;\n            Log(amount);",
        "            balance += amount;\n            Log(amount);\n            Notify();",
        {"+= amount;\r\n            Log(amount);":
             "+= amount;\r\n            Log(amount);\r\n            Notify();"}),
    edit("C#: LF and flush", BANK_CS, "public void Deposit(decimal amount)\n{\n    balance += amount;",
        "public void Deposit(decimal amount)\n{\n    Check(amount);\n    balance += amount;",
        {"            balance += amount;": "            Check(amount);\r\n            balance += amount;"}),
    edit("Rust: CRLF for LF", PARSE_RS, "        if line.is_empty() {\r\n            continue;\r\n",
        "        if line.trim().is_empty() {\r\n            continue;\r\n",
        {"line.is_empty()": "line.trim().is_empty()"}),
    edit("Rust: blanks on an empty line", PARSE_RS,
        "    let mut total = 0;\n    \n    for line in text.lines() {",
        "    let mut total = 0;\n\n    for line in text.lines().skip(1) {",
        {"text.lines()": "text.lines().skip(1)"}),
    edit("Ruby: the file has trailing blanks", MAILER_RB,
        '    return unless user.email\n    deliver(user, "Welcome")',
        '    return if user.email.nil?\n    deliver(user, "Hello")',
        {'return unless user.email  \n    deliver(user, "Welcome")':
             'return if user.email.nil?\n    deliver(user, "Hello")'}),
    edit("Ruby: a last newline that the file lacks", MAILER_RB,
        '    deliver(user, "Goodbye")\n  end\nend\n', '    deliver(user, "Bye")\n  end\nend\n',
        {'"Goodbye"': '"Bye"'}),
    edit("make: spaces for the tab", TEST_MAKE, "build:\n    $(CC) -o app main.c",
        "build:\n    $(CC) -O2 -o app main.c\n    strip app",
        {"\t$(CC) -o app main.c": "\t$(CC) -O2 -o app main.c\n\tstrip app"}),
    edit("YAML: a service, flush", COMPOSE_YAML, "db:\n  image: postgres:15",
        "db:\n  image: postgres:16\n  shm_size: 1g", {"postgres:15\n": "postgres:16\n    shm_size: 1g\n"}),
    edit("JSON: two spaces for tabs", SETTINGS_JSON, '  "scripts": {\n    "test": "jest"\n  }',
        '  "scripts": {\n    "test": "jest",\n    "lint": "eslint ."\n  }',
        {'"jest"\n': '"jest",\n\t\t"lint": "eslint ."\n'}),
    edit("Kotlin: lines removed, flush", SCREEN_KT,
        "show(Loading)\nval items = api.items()\nshow(Ready(items))", "show(Ready(api.items()))",
        {"            show(Loading)\n            val items = api.items()\n            show(Ready(items))":
             "            show(Ready(api.items()))"}),
    edit("line numbers pasted in both texts", USERS_TS,
        "5\t  if (!user) {\n6\t    throw new Error('not found');",
        "5\t  if (!user) {\n6\t    throw new NotFound(id);", {"Error('not found')": "NotFound(id)"}),
    edit("line numbers with colons in old_text", BACKUP_SH, "6: done\n7: echo done", "done\necho finished",
        {"echo done": "echo finished"}),
    edit("both texts fenced", PARSE_RS, '```rust\nfn main() {\n    println!("{}", count("a.txt"));\n}\n```',
        '```rust\nfn main() {\n    println!("{}", count("b.txt"));\n}\n```', {"a.txt": "b.txt"}),
    edit("all: spaces for tabs", QUEUE_GO, "    q.mu.Lock()\n    defer q.mu.Unlock()",
        "    defer q.lock()()",
        {"error {\n\tq.mu.Lock()\n\tdefer q.mu.Unlock()\n\tif": "error {\n\tdefer q.lock()()\n\tif",
         "\tq.mu.Lock()\n\tdefer q.mu.Unlock()\n\tq.closed": "\tdefer q.lock()()\n\tq.closed"},
        replace_all=True, refusal="only exact matches"),
    edit("all: one line at two depths, flush", SCREEN_KT, "show(Loading)", "clear()\nshow(Loading)",
        {"launch {\n": "launch {\n            clear()\n", "retry() {\n": "retry() {\n        clear()\n"},
        replace_all=True, refusal="unclear how deep"),
    edit("all: a trailing blank", COMPOSE_YAML, "    restart: always \n", "    restart: unless-stopped\n",
        {"always\n  db": "unless-stopped\n  db",
         "shop\n    restart: always": "shop\n    restart: unless-stopped"},
        replace_all=True, refusal="only exact matches"),
    edit("double quotes for single", USERS_TS, '    throw new Error("not found");',
        '    throw new Error("no user");', {"'not found'": '"no user"'}, other_slip=True,
        refusal="other quotes"),
    edit("a missing semicolon", USERS_TS, "    user.name = name\n    await db.users.put(user)",
        "    await db.users.put({ ...user, name })",
        {"    user.name = name;\n    await db.users.put(user);":
             "    await db.users.put({ ...user, name })"}, other_slip=True, refusal="semicolon"),
    edit("escaped line ends", STOCK_PY, "if count <= 0:\\n            raise",
        "if count < 1:\\n            raise", {"count <= 0": "count < 1"}, other_slip=True,
        refusal="literal \\n"),
    edit("escaped quotes", QUEUE_GO, 'errors.New(\\"closed\\")', "ErrClosed",
        {'errors.New("closed")': "ErrClosed"}, other_slip=True, refusal="backslashes"),
    edit("a dropped blank line", PARSE_RS, "    let mut total = 0;\n    for line in text.lines() {",
        "    let mut total = 1;\n    for line in text.lines() {", {"total = 0": "total = 1"},
        other_slip=True, refusal="blank lines"),
    edit("a misremembered name", STOCK_PY, "        for name, qty in self.items.items():",
        "        for name, qty in sorted(self.items.items()):", None, other_slip=True, refusal="not found"),
    edit("dots for the middle", STOCK_PY, "def load(path):\n    ...\n    return stock",
        "def load(path):\n    return Stock()", None, other_slip=True, refusal="leave lines out"),
    edit("HTML entities", PAGE_HTML, "&lt;p&gt;Hello&lt;/p&gt;", "<p>Hi</p>", {"Hello": "Hi"},
        other_slip=True, refusal="not found"),
    patch("line numbers far off", STOCK_PY,
        "--- a/stock.py\n+++ b/stock.py\n@@ -40,3 +40,3 @@\n     def add(self, name, count):\n"
        "-        if count <= 0:\n+        if count < 1:\n"
        '             raise ValueError("count must be positive")\n', {"count <= 0": "count < 1"}),
    patch("letters for line numbers", STOCK_PY,
        "@@ -X,Y +X,Y @@\n-        if count <= 0:\n+        if count < 1:\n", {"count <= 0": "count < 1"}),
    patch("a fence with talk around it", STOCK_PY,
        "Here is the fix:\n\n```diff\n@@ -9 +9 @@\n-        if count <= 0:\n"
        "+        if count < 1:\n```\n\nThis keeps the behaviour:\n- zero is refused\n"
        "- one is fine\n", {"count <= 0": "count < 1"}),
    patch("two fenced blocks with talk between", STOCK_PY,
        "First:\n```diff\n-import csv\n+import csv\n+import os\n```\nThen, in load:\n```diff\n"
        "     stock = Stock()\n-    with open(path) as handle:\n"
        "+    with open(os.fspath(path)) as handle:\n```\n",
        {"import csv\n": "import csv\nimport os\n", "open(path)": "open(os.fspath(path))"}),
    patch("two fenced blocks, each with file headers", USERS_TS,
        "```diff\n--- a/users.ts\n+++ b/users.ts\n@@ -1,1 +1,1 @@\n-import { db } from './db';\n"
        "+import { db } from '../db';\n```\n\n```diff\n--- a/users.ts\n+++ b/users.ts\n"
        "@@ -14,1 +14,1 @@\n-    user.name = name;\n+    user.name = name.trim();\n```",
        {"'./db'": "'../db'", "= name;": "= name.trim();"}),
    patch("dots between two changes", PARSE_RS,
        "-use std::fs;\n+use std::{env, fs};\n...\n fn main() {\n+    env::args();\n",
        {"std::fs": "std::{env, fs}", "fn main() {\n": "fn main() {\n    env::args();\n"}),
    patch("indented dots after a function's head", STOCK_PY,
        "@@\n     def remove(self, name):\n         ...\n-        return True\n+        return name\n",
        {"return True": "return name"}),
    patch("a comment that stands for code", USERS_TS,
        " export async function findUser(id: string) {\n   // ... existing code ...\n"
        "-  return user;\n+  return { ...user };\n }\n", {"return user;": "return { ...user };"}),
    patch("a heading picks the second method", STOCK_PY,
        "@@ def remove(self, name):\n-        self.save()\n+        self.flush()\n",
        {"[name]\n        self.save()": "[name]\n        self.flush()"}),
    patch("a heading picks the first function", QUEUE_GO,
        "@@ ... @@ func (q *Queue) Push(job Job) error {\n-\treturn nil\n+\treturn q.wake()\n",
        {"job)\n\treturn nil": "job)\n\treturn q.wake()"}),
    patch("a heading with wrong numbers", BANK_CS,
        "@@ -1,1 +1,1 @@ public void Withdraw(decimal amount)\n-            Log(amount);\n"
        "+            Log(-amount);\n",
        {"-= amount;\r\n            Log(amount)": "-= amount;\r\n            Log(-amount)"}),
    patch("a heading that holds both matches", STOCK_PY,
        "@@ class Stock:\n-        self.save()\n+        self.flush()\n", None, refusal="places"),
    patch("a heading that the file lacks", STOCK_PY,
        "@@ def delete(self):\n-        self.save()\n+        self.flush()\n", None, refusal="places"),
    patch("no heading, two matches", COMPOSE_YAML,
        "@@ @@\n-    restart: always\n+    restart: on-failure\n", None, refusal="places"),
    patch("numbers between two matches", BANK_CS,
        "@@ -13,1 +13,1 @@\n-            Log(amount);\n+            Audit(amount);\n", None,
        refusal="places"),
    patch("right numbers pick one of two", COMPOSE_YAML,
        "@@ -11,1 +11,1 @@\n-    restart: always\n+    restart: on-failure\n",
        {"shop\n    restart: always": "shop\n    restart: on-failure"}),
    patch("the Begin Patch form", SCREEN_KT,
        "*** Begin Patch\n*** Update File: Screen.kt\n@@ fun retry() {\n-        show(Loading)\n"
        "+        show(Retrying)\n         refresh()\n*** End Patch",
        {"show(Loading)\n        refresh": "show(Retrying)\n        refresh"}),
    patch("blank context without its space", PARSE_RS,
        "@@ -5,3 +5,3 @@\n     let mut total = 0;\n\n-    for line in text.lines() {\n"
        "+    for line in text.split('\\n') {\n", {"text.lines()": "text.split('\\n')"}),
    patch("blank context dropped", PARSE_RS,
        "@@ -11,4 +11,4 @@\n         total += 1;\n     }\n-    total\n+    total + 1\n }\n",
        {"    total\n}": "    total + 1\n}"}, other_slip=True),
    patch("one of two blank lines dropped", STOCK_PY,
        "@@ -26,3 +26,3 @@\n         return names\n \n-def load(path):\n+def load(path: str):\n",
        {"load(path)": "load(path: str)"}, other_slip=True),
    patch("blank context invented", USERS_TS,
        "@@ -5,5 +5,5 @@\n     throw new Error('not found');\n   }\n \n-  return user;\n"
        "+  return clean(user);\n }\n", {"return user;": "return clean(user);"}, other_slip=True),
    patch("context without its leading space", QUEUE_GO,
        '@@ -15,4 +15,5 @@\nfunc (q *Queue) Close() error {\n+\tlog.Print("closing")\n\tq.mu.Lock()\n',
        {"Close() error {\n": 'Close() error {\n\tlog.Print("closing")\n'}),
    patch("a space after each sign", STOCK_PY,
        "@@ -30,2 +30,3 @@\n  def load(path):\n-     stock = Stock()\n+     stock = Stock()\n"
        "+     stock.path = path\n",
        {"    stock = Stock()\n": "    stock = Stock()\n    stock.path = path\n"}),
    patch("signs in place of the first space", USERS_TS,
        "@@ -13,4 +13,4 @@\n  if (user) {\n-   user.name = name;\n+   user.name = name.trim();\n"
        "    await db.users.put(user);\n", {"= name;": "= name.trim();"}),
    patch("a flush hunk", SCREEN_KT,
        "@@ -1,3 +1,4 @@\n scope.launch {\n     show(Loading)\n+    delay(100)\n"
        "     val items = api.items()\n",
        {"            val items": "            delay(100)\n            val items"}),
    patch("spaces for tabs in a patch", TEST_MAKE,
        "@@ -9,2 +9,3 @@\n clean:\n     rm -f app\n+    rm -f *.o\n",
        {"\trm -f app\n": "\trm -f app\n\trm -f *.o\n"}),
    patch("an LF patch for a CRLF file", BANK_CS,
        "@@ -5,1 +5,2 @@\n         private decimal balance;\n+        private int count;\n",
        {"balance;\r\n": "balance;\r\n        private int count;\r\n"}),
    patch("a CRLF patch in a fence", BACKUP_SH,
        "```patch\r\n@@ -7 +7 @@\r\n-echo done\r\n+echo saved\r\n```\r\n", {"echo done": "echo saved"}),
    patch("a fence inside a fenced patch", NOTES_MD,
        "```diff\n@@ -5,3 +5,3 @@\n ```sh\n-pip install shop\n+uv add shop\n ```\n```\n",
        {"pip install": "uv add"}),
    patch("the whole patch indented", COMPOSE_YAML,
        "    @@ -7,2 +7,2 @@\n       db:\n    -    image: postgres:15\n    +    image: postgres:16\n",
        {":15": ":16"}),
    patch("hunks in the wrong order", MAILER_RB,
        '@@ -8 +8 @@\n-    deliver(user, "Goodbye")\n+    deliver(user, "Bye")\n@@ -1 +1 @@\n'
        "-class Mailer\n+class Mailer < Base\n",
        {'"Goodbye"': '"Bye"', "class Mailer": "class Mailer < Base"}),
    patch("a fence that is never closed", PAGE_HTML,
        "```diff\n       <li>About</li>\n+      <li>Contact</li>\n     </ul>",
        {"About</li>\n": "About</li>\n      <li>Contact</li>\n"}),
    patch("added lines and nothing else", STOCK_PY,
        "@@ @@\n+    def clear(self):\n+        self.items.clear()\n", None, refusal="no unchanged lines"),
    patch("a changed word in the context", STOCK_PY,
        "@@ -21,3 +21,3 @@\n     def low(self, threshold):\n-        names = []\n"
        "+        names = list()\n", {"names = []": "names = list()"}, other_slip=True,
        refusal="does not match"),
    patch("a removed line that is not there", QUEUE_GO,
        "@@ -18,2 +18,2 @@\n-\tq.done = true\n+\tq.done.Store(true)\n \treturn nil\n", None,
        other_slip=True, refusal="does not match"),
    patch("SEARCH and REPLACE", BACKUP_SH,
        "<<<<<<< SEARCH\necho done\n=======\necho saved\n>>>>>>> REPLACE\n", {"echo done": "echo saved"},
        other_slip=True, refusal="SEARCH/REPLACE"),
    patch("a plain diff", TEST_MAKE, "1c1\n< CC = gcc\n---\n> CC = clang\n", {"gcc": "clang"},
        other_slip=True, refusal="a unified one"),
    patch("a patch on one line", BACKUP_SH, "@@ -7 +7 @@\\n-echo done\\n+echo saved\\n",
        {"echo done": "echo saved"}, other_slip=True, refusal="literal \\n"),
]
# fmt: on
