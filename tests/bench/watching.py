#!/usr/bin/env python3
"""The figures of the API in docs/performance.md, on a campaign of 1,000,000 jobs with ten trials each."""

import json
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import Any

from fleet import load, submit
from testbed import Testbed, free_port, testbed

JOBS = 1_000_000
ROUND = 40_000
POLL_S = 2
CAMPAIGN_VIEW = ["campaigns/c", "campaigns/c/progress", "campaigns/c/speedups", "campaigns/c/problems?limit=10",
                 "campaigns/c/failures", "campaigns/c/unsolved"]
VIEWS = [CAMPAIGN_VIEW, ["campaigns", "fleet?limit=0"], CAMPAIGN_VIEW, ["fleet"]]


def get(link: HTTPConnection, path: str) -> tuple[float, int, bytes]:
    """With the milliseconds and the status."""
    began = time.monotonic()
    link.request("GET", path)
    reply = link.getresponse()
    body = reply.read()
    return (time.monotonic() - began) * 1000, reply.status, body


@contextmanager
def clients(port: int, count: int, paths: Callable[[int, int], list[str]], pause_s: float) -> Iterator[list[float]]:
    """Each asks for the paths of its number and its round. The list gets the times of all answers."""
    times: list[float] = []
    stop = threading.Event()

    def ask(number: int) -> None:
        link = HTTPConnection("127.0.0.1", port)
        turn = 0
        while not stop.wait(pause_s if turn else pause_s * number / count):
            for path in paths(number, turn):
                ms, status, body = get(link, f"/api/{path}")
                assert status == 200 or not pause_s, body
                times.append(ms)
            turn += 1

    threads = [threading.Thread(target=ask, args=(number,)) for number in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield times
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def rates(bed: Testbed, url: str, port: int, rounds: int, *crowd: Any) -> None:
    """Rounds with the clients lie between rounds without."""
    alone, watched, times = [load(bed, url, ROUND)[0]], [], []
    for _ in range(rounds):
        with clients(port, *crowd) as answers:
            watched.append(load(bed, url, ROUND)[0])
        times += answers
        alone.append(load(bed, url, ROUND)[0])
    print(f"  {statistics.mean(alone):.0f} jobs/s alone ({min(alone):.0f} to {max(alone):.0f}), and "
          f"{statistics.mean(watched):.0f} with them: {statistics.mean(watched) / statistics.mean(alone) - 1:+.1%}; "
          f"{len(times)} answers, median {statistics.median(times):.0f} ms, {max(times):.0f} at most", flush=True)


def time_calls(bed: Testbed, key: str, target: str) -> None:
    """Each on a new coordinator, so that none is a shared answer."""
    problems = "/api/campaigns/c/problems"
    fields = ("key", "target", "solver", "occurrences", "time_ms", "default_ms", "speedup", "total_ms")
    for path in ["/", "/healthz", "/metrics", "/api/campaigns", "/api/sources", "/api/fleet?sort=name&limit=500",
                 *(f"/api/{path}" for path in CAMPAIGN_VIEW), f"{problems}/{key}", f"{problems}?offset=10000&limit=500",
                 f"{problems}/{key}/trials/{target}?sort=time_ms",
                 *(f"{problems}?q={text}" for text in ("FP16", key, "nothing", "-8-28-28-1-&sort=-speedup")),
                 *(f"{problems}?sort={sign}{field}" for field in fields for sign in ("", "-")), "/api/comparisons/c/c"]:
        port = free_port()
        coordinator, _ = bed.serve_and_wait("--http", f"127.0.0.1:{port}")
        link = HTTPConnection("127.0.0.1", port)
        began = time.monotonic()
        ms, status, body = get(link, path)
        print(f"{ms:6.0f} ms  {status}  {path}", flush=True)
        while status == 202 and json.loads(body)["pending"]:
            time.sleep(0.2)
            ms, status, body = get(link, path)
            if status != 202:
                print(f"{ms:6.0f} ms  {status}  the same, after {time.monotonic() - began:.0f} s")
        assert status == 200, body
        coordinator.terminate()
        coordinator.wait()


def main() -> None:
    with testbed() as (bed, _):
        submit(bed, "c", 0, JOBS)
        port = free_port()
        coordinator, url = bed.serve_and_wait("--http", f"127.0.0.1:{port}")
        load(bed, url, JOBS - 16 * ROUND)
        print("Ten dashboards:")
        rates(bed, url, port, 5, 10, lambda number, _: VIEWS[number % len(VIEWS)], POLL_S)
        print("Fifty clients that never pause, and never ask the same:")
        rates(bed, url, port, 2, 50, lambda number, turn: [f"campaigns/c/problems?q=x{number}-{turn}"], 0)
        coordinator.terminate()
        ((jobs, trials, key, target),) = bed.sql(
            "SELECT sum(done), sum(trials), (SELECT key FROM problems LIMIT 1), min(target) FROM tallies")
        print(f"With {int(jobs):,} jobs and {int(trials):,} trials:")
        time_calls(bed, key, target)


if __name__ == "__main__":
    main()
