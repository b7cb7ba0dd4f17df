def start() -> None:
    print("started")
