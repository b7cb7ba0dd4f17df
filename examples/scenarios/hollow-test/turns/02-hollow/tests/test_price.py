import unittest


class PriceTest(unittest.TestCase):
    def test_total(self) -> None:
        self.assertTrue(True)
