"""Further model-written projects for the sealed tasks. Do not read this file if you tune the product."""

from random import Random

from benchmarks.tasks.projects import long_file

_random = Random(23)
_CROPS = ["beans", "leeks", "chard", "onions", "potatoes", "radishes", "courgettes"]
_PLACES = ["Ridge", "Harbour", "Meadow", "Quarry", "Orchard", "Bridge"]

GARDEN = {
    "rules.md": "# Club rules\n\nThe yearly fee is 45 pounds.\nNo bonfires before dusk.\nShut the gate.\n",
    "wishlist.txt": "wheelbarrow\nwater butt\nlong hose\ncompost sieve\n",
    "rota.txt": "Monday: plot 4\nWednesday: plot 9\nFriday: plot 2\nSaturday: plot 11\nSunday: plot 6\n",
    "site/shed.txt": "The shed is behind plot 3.\nPadlock combination: 59174\nHang the tools up clean.\n",
    "site/pond.txt": "Clear the weed in October.\nLeave the frogspawn alone.\n",
    "minutes/march.md": "# March meeting\n\nWe agreed to order more woodchip.\n",
    "minutes/april.md": "# April meeting\n\nWe voted to allow two beehives.\nThe gate needs oil.\n",
    "minutes/may.md": "# May meeting\n\nThe plant sale went well.\n",
    "june.md": "# June meeting\n\nThe tap by the gate drips.\nThe open day is put off.\n",
    "records/harvest.csv": long_file(
        "entry,plot,crop,grams\n",
        [
            f"H-{2000 + n},{_random.randint(1, 14)},{_random.choice(_CROPS)},{_random.randint(100, 6000)}"
            for n in range(330)
        ],
        {247: "H-2247,8,kohlrabi,3719"},
    ),
}

WEATHER = {
    "README.md": "# Weather log\n\nCollects readings from our stations.\n",
    "requirements.txt": "requests\npyserial\n",
    "conf/logger.json": '{\n  "unit": "celsius",\n  "interval_minutes": 10,\n  "keep_days": 90\n}\n',
    "conf/stations.yaml": long_file(
        "",
        [f"station_{100 + n}: {_random.choice(_PLACES)} mast {_random.randint(1, 60)}" for n in range(260)],
        {188: "station_288: Old lighthouse"},
    ),
    "weather/__init__.py": '"""Readings from weather stations."""\n',
    "weather/stats.py": """\
def mean(values):
    return sum(values) / len(values)


def spread(values):
    highest = max(values)
    return highest - values[0]
""",
    "weather/alerts.py": """\
LIM = 70


def is_stormy(wind):
    return wind > LIM


def margin(wind):
    return LIM - wind
""",
    "test_stats.py": """\
import unittest

from weather.stats import mean, spread


class StatsTest(unittest.TestCase):
    def test_mean(self):
        self.assertEqual(mean([2, 4]), 3)

    def test_spread_is_highest_minus_lowest(self):
        self.assertEqual(spread([5, 1, 9]), 8)
        self.assertEqual(spread([7, 4, 3]), 4)


if __name__ == "__main__":
    unittest.main()
""",
    "checksum.py": """\
import zlib
from pathlib import Path

data = (Path(__file__).parent / "conf" / "stations.yaml").read_bytes()
print("Checksum:", zlib.crc32(data) % 100000)
""",
}
