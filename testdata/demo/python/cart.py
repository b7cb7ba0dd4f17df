"""A shopping cart."""


def total(prices: list[int], discount: int = 0) -> int:
    """Add up prices in cents, less a percentage."""
    subtotal = sum(prices)
    return subtotal - subtotl * discount // 100
