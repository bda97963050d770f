"""No work twice: results and trials across campaigns, and --base."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PLUGIN, SMALL, small_keys
from wire import Caller, result, trial


def tune(shoal, name, *options, solvers=("sleepy",), plugin=PLUGIN):
    chosen = [word for solver in solvers for word in ("--solver", solver)]
    return shoal.json("tune", shoal.write([SMALL]), "--name", name, "--device", "cpu", "--plugin", plugin, *chosen,
                      *options)


def tried(shoal, name):
    return [(trial["solver"], trial["config"]) for trial in shoal.job(campaign=name)["trials"]]


@pytest.fixture
def changed_plugin(shoal):
    """Its solvers have other versions."""
    path = shoal.folder / "plugin.so"
    path.write_bytes(PLUGIN.read_bytes() + b"changed")
    return path


def test_a_result_is_reused_unless_forced_and_a_larger_budget_goes_on_from_its_trials(shoal, url):
    (first,) = tune(shoal, "first", "--budget", "3")["results"]
    same = tune(shoal, "same", "--budget", "3", "--seed", "9")
    assert (same["trials"], same["reused_results"], same["results"]) == (0, 1, [first | {"reused": True}])

    (larger,) = tune(shoal, "larger", "--budget", "5")["results"]
    assert len(tried(shoal, "larger")) == 2 and not set(tried(shoal, "larger")) & set(tried(shoal, "first"))
    assert (larger["trials"], larger["reused"]) == (5, False) and larger["default_ms"]
    tune(shoal, "forced", "--budget", "3", "--force")
    assert tried(shoal, "forced") == tried(shoal, "first")


def test_force_makes_a_new_campaign_of_the_same_command(shoal, url):
    command = ["tune", shoal.write([SMALL]), "--device", "cpu", "--search", "none", "--force"]
    first, second = shoal.json(*command), shoal.json(*command)
    assert second["name"] == first["name"] + "-2" and second["trials"] == 1


def test_only_the_solver_that_changed_is_tuned_again_with_its_share(shoal, url, changed_plugin):
    solvers = ("cpu_gemm", "sleepy")
    tune(shoal, "before", "--budget", "4", solvers=solvers)
    after = tune(shoal, "after", "--budget", "4", solvers=solvers, plugin=changed_plugin)
    assert [solver for solver, _ in tried(shoal, "after")] == ["sleepy"] * 2
    assert {item["solver"]: item["reused"] for item in after["results"]} == {"cpu_gemm": True, "sleepy": False}


def test_a_bases_winners_come_first_across_versions_and_none_only_times_them_again(shoal, url, changed_plugin):
    tune(shoal, "old", "--budget", "2")
    shoal.sql("UPDATE results SET config = 'gone=1,sleep_ms=27'")
    tune(shoal, "searched", "--base", "old", "--budget", "3", plugin=changed_plugin)
    first = [("sleepy", "sleep_ms=27"), ("sleepy", "sleep_ms=20")]
    assert tried(shoal, "searched")[:2] == first and len(tried(shoal, "searched")) == 3
    timed = tune(shoal, "timed", "--base", "old", "--search", "none", plugin=changed_plugin)
    assert tried(shoal, "timed") == first and timed["base"] == "old" and not timed["results"][0]["reused"]

    shoal.sql("UPDATE results SET config = 'sleep_ms=99'")
    tune(shoal, "invalid", "--base", "old", "--search", "none")
    assert tried(shoal, "invalid") == first[1:]
    assert 'no source named "typo"' in shoal.submit([SMALL], "x", "--base", "typo", status=1).stderr


def test_an_inherited_trial_is_verified_before_it_can_win(shoal, url):
    tune(shoal, "first", "--budget", "1", solvers=["bad_default", "spare"])
    shoal.sql("UPDATE trials SET outcome = 'ok', time_ms = 1e-6 WHERE solver = 'bad_default'")
    (winner,) = tune(shoal, "second", solvers=["bad_default"])["results"]
    assert (winner["config"], winner["default_ms"]) == ("fault=0", None)
    assert [item["outcome"] for item in shoal.job(campaign="second")["trials"]] == ["ok", "wrong_output"]


@pytest.mark.parametrize("agent, options, complete, reused", [
    ({}, [], False, True),
    ({}, ["--search", "none"], False, True),
    ({}, ["--budget", "9"], False, False),
    ({}, ["--time-limit", "2m"], False, False),
    ({}, ["--search", "exhaustive", "--budget", "99", "--time-limit", "9m"], True, True),
    ({"model": "another model"}, [], True, None),
    ({"compiler": "another compiler"}, [], True, None),
    ({"version": "2"}, [], True, None),
    ({"target": "gfx90a6e"}, [], True, None),
    ({}, ["--force"], True, None),
])
def test_only_what_is_comparable_and_large_enough_is_reused(shoal, url, agent, options, complete, reused):
    """`reused` is False where only the trials are, and None where nothing is."""
    effort = ["--budget", "8", "--time-limit", "1m"]
    first = Caller(url).hello("first")
    shoal.submit([SMALL], "first", *effort)
    first.finish(first.claim(), trials=[trial(1)], results=[result(complete=complete)])
    second = Caller(url).hello("second", **agent)
    shoal.submit([SMALL], "second", "--like-agent", "second", *effort, *options)
    job = second.claim()
    kinds = [fact["kind"] for fact in second.history(job)] if job["history"] else []
    assert kinds == {True: ["result"], False: ["trial"], None: []}[reused]


def test_a_job_waits_for_its_twin_and_then_reuses_it(shoal, url):
    one, two = (Caller(url).hello(name) for name in ("one", "two"))
    shoal.submit([SMALL], "a")
    shoal.submit([SMALL], "b")
    job = one.claim()
    assert two.ask("claim") == {"known": True, "idle": False}
    assert "1 jobs wait: other campaigns are measuring the same problems" in shoal.run("status", "b").stdout
    one.finish(job)
    shoal.submit([SMALL], "forced", "--force", "--priority", "1")
    assert one.claim()["campaign"] == "forced"
    assert two.reuse(two.claim()) == {"held": True}
    assert shoal.json("status", "b")["state"] == "done"


@pytest.mark.parametrize("agent, options", [
    ({"model": "another model"}, []),
    ({}, ["--base", "a", "--search", "none"]),
    ({}, ["--priority", "1", "--budget", "2"]),
])
def test_a_job_waits_for_no_twin_that_would_not_help_it(shoal, url, agent, options):
    one, two = Caller(url).hello("one"), Caller(url).hello("two", **agent)
    shoal.submit([SMALL], "a")
    assert one.claim()
    shoal.submit([SMALL], "b", *options)
    assert two.claim()


def test_two_coordinators_measure_no_twins_twice(shoal, url):
    callers = [Caller(address).hello() for address in (url, shoal.serve("--lease", "1h").url)]
    keys = small_keys(60)
    for name in "ab":
        shoal.submit(keys, name)

    def work(caller):
        while not (reply := caller.ask("claim"))["idle"]:
            if job := reply.get("job"):
                caller.reuse(job) if caller.history(job) else caller.finish(job)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, callers))
    assert shoal.sql("SELECT count(*) FROM results") == "60" and shoal.jobs("a") == shoal.jobs("b")


def test_the_same_budget_over_fewer_solvers_asks_for_more(shoal, url):
    tune(shoal, "both", "--budget", "4", solvers=("sleepy", "cpu_gemm"))
    assert tune(shoal, "share", "--budget", "2")["reused_results"] == 1
    alone = tune(shoal, "alone", "--budget", "4")
    assert (alone["trials"], alone["results"][0]["trials"]) == (2, 4)


def test_a_long_history_comes_in_pages_and_the_time_limit_counts_over_leases(shoal, url):
    first, second = (Caller(url).hello(name) for name in ("first", "second"))
    shoal.submit(small_keys(1), "c", "--time-limit", "1m")
    job = first.claim()
    first.ask("report", job=job["id"], token=job["token"], searched_s=40, trials=[trial(n) for n in range(1, 1501)])
    first.ask("goodbye")
    moved = second.claim()
    assert moved["searched_s"] == 40
    assert sorted(fact["config"] for fact in second.history(moved)) == sorted(f"a={n}" for n in range(1, 1501))
