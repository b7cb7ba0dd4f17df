import unittest

from src.basket import total


class TotalTest(unittest.TestCase):
    def test_discount_lowers_the_total(self) -> None:
        self.assertEqual(total([250, 750], discount_percent=10), 900)

    def test_discount_has_a_ceiling(self) -> None:
        with self.assertRaises(ValueError):
            total([100], discount_percent=101)
