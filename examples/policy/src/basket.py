"""The total of a shopping basket, in cents."""


def total(prices: list[int], discount_percent: int = 0) -> int:
    if not 0 <= discount_percent <= 100:
        raise ValueError("a discount is from 0 to 100 percent")
    return sum(prices) * (100 - discount_percent) // 100
