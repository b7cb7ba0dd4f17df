import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_discount(self) -> None:
        self.assertEqual(total([250, 750], discount=10), 900)
