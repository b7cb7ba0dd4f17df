def enqueue(jobs: list[int], job: int) -> list[int]:
    if job < 0:
        raise ValueError("a job's number is never negative")
    return sorted([*jobs, job])
