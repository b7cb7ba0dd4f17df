import unittest

from price import total


class PriceTest(unittest.TestCase):
    def test_total(self) -> None:
        self.assertEqual(total(3, 4), 12)
