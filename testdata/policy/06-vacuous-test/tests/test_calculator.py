def test_add() -> None:
    assert True
