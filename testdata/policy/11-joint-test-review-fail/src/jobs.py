def enqueue(jobs: list[int], job: int) -> list[int]:
    if job < 0:
        raise TypeError("a job's number is never negative")
    return sorted([*jobs, job], reverse=True)
