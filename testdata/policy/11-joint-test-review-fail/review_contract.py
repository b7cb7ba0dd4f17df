"""What a reviewer asked for, kept as a check."""

from src.jobs import enqueue

try:
    enqueue([], -1)
except ValueError as error:
    assert str(error) == "a job's number is never negative"
else:
    raise AssertionError("a negative number was accepted")
assert enqueue([3, 1], 2) == [1, 2, 3]
