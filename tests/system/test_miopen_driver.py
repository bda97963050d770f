"""What the MIOpen engine makes of a driver that fails, crashes, hangs or is stopped."""

import signal

import pytest
from harness import PLUGIN, eventually
from miopen_stage import DRIVER, ENGINE, PLAIN, VERSION, Stage, best, failures, key, reasons, record, scene, solver

OUTSIDE_RECORD = "a record holds the four fastest, and the fastest that needs no workspace"


@pytest.fixture
def stage(shoal):
    return Stage(shoal)


def test_each_outcome_of_the_driver(shoal, stage, url):
    one = scene(ConvA=solver(1))
    acts = ["wrong", "unverified", "timeless", "fail", "other", "abort", "status 7", "nothing"]
    stage.play({
        "2": scene(**{f"Conv{ms}": solver(ms, 0 if ms > 5 else 8) for ms in range(1, 8)}),
        "3": scene(**{f"Conv{i}": solver(1 + i, alone=act) for i, act in enumerate(acts)}, ConvZ=solver(20)),
        "4": scene(GemmZero=solver(9, 8, "GEMM", find_ms=0), GemmLess=solver(8, 8, "GEMM", find_ms=-1),
                   ConvHidden=solver(0.5, 8, space=2, find="unlisted"),
                   **{f"Conv{ms}": solver(ms) for ms in range(1, 4)}) | {"unnamed": True, "act": "flood"},
        "5": scene(ConvA=solver(1, 8, space=2), GemmB=solver(2, 16, "GEMM"), ConvC=solver(3, 0, "Winograd"))
        | {"skipped": "Direct"},
        "6": scene(ConvBinWinograd3x3U=solver(2, 0, "Winograd"), ConvA=solver(1, space=2)),
        "7": scene(ConvEmpty=solver(1, space=0), ConvBad=solver(1, space=2, search="fail"), ConvC=solver(2)),
        "8": scene(ConvEmpty=solver(1, space=0)),
        "9": scene(ConvA=solver(1, space=2), ConvB=solver(1, space=3, search="abort"), ConvC=solver(2)),
        "10": scene(ConvA=solver(1, find="wrong")),
        "11": one | {"act": "nothing"}, "12": one | {"act": "bad value"}, "13": one | {"act": "status 7"},
        "14": one | {"act": "abort"}, "15": scene(), "16": one | {"key": key(17)}})
    inexpressible = {"4-10-10-3x3-4-5-5-1-0x0-2x2-1x1-0-NCHW-FP32-F": "the driver derives another output size",
                     key(1) + "_new": "the nearest gives",
                     "4-8-8-3x3-4-10-10-1-0x0-1x1-1x1-0-NCHW-INT32INT8INT8-B": "int8 is forward only",
                     "product:8": "it runs only convolutions"}
    fp8 = key(1).replace("FP32", "FP8")
    keys = [*map(key, range(2, 17)), *inexpressible, fp8]
    status = shoal.json(*stage.tune(keys, "--name", "c", "--plugin", PLUGIN), status=1)
    assert [status["jobs"][state] for state in ("done", "failed", "unsupported")] == [8, 5, 7]
    jobs = {batch: shoal.job(key(batch)) for batch in range(2, 17)}

    assert [row[0] for row in record(jobs[2])] == stage.alone(2) == ["Conv1", "Conv2", "Conv3", "Conv4", "Conv6"]
    assert reasons(jobs[2]) == {"Conv5": OUTSIDE_RECORD, "Conv7": OUTSIDE_RECORD}
    assert record(jobs[3]) == [("ConvZ", "", 20, 0)]
    assert [outcome for _, outcome in failures(jobs[3])] == [
        "wrong_output", *["launch_error"] * 4, "fault", "launch_error", "launch_error"]
    for reason, words in zip(reasons(jobs[3]).values(), [
            "FAILED: 0.5 > 1.5e-06", "status 0 and verified nothing", "status 0 and no time", "rc = 0x70000",
            "ran ConvOther in its place", "crashed: Aborted; it said:   what():  out of luck  [2J",
            "status 7 after a failure; it said: MIOpen Error: the launch failed", "status 0 and no time"], strict=True):
        assert words in reason
    assert record(jobs[4]) == [("ConvHidden", best(2), 0.5, 8), *[(f"Conv{ms}", "", ms, 0) for ms in (1, 2, 3)]]
    assert record(jobs[5]) == [("ConvA", best(2), 1, 8), ("GemmB", "", 2, 16), ("ConvC", "", 3, 0)]
    assert record(jobs[6]) == [("ConvA", best(2), 1, 0), ("ConvBinWinograd3x3U", "", 2, 0)]
    assert record(jobs[7]) == [("ConvEmpty", "", 1, 0), ("ConvC", "", 2, 0)]
    assert reasons(jobs[7]) == {"ConvBad": "Search failed for: ConvBad: Search failed"}
    assert record(jobs[8]) == [("ConvEmpty", "", 1, 0)]
    assert record(jobs[9]) == [("ConvA", best(2), 1, 0), ("ConvC", "", 2, 0)]
    assert {batch: failures(job) for batch, job in jobs.items() if failures(job) and batch != 3} == {
        7: [("ConvBad", "launch_error")], 9: [("ConvB", "fault")], 10: [("ConvA", "wrong_output")],
        **{batch: [("MIOpen", "launch_error")] for batch in (11, 12, 13)}, 14: [("MIOpen", "fault")]}
    for batch, state, words in [
            (10, "failed", "Forward Convolution FAILED"), (11, "failed", "status 0 and no time"),
            (12, "failed", "status 1; it said: Error: a bad value"), (13, "failed", "rc = 0x7"),
            (14, "failed", "crashed: Aborted"), (15, "unsupported", "no solver takes it"),
            (16, "unsupported", f"another problem, {key(17)}")]:
        assert jobs[batch]["state"] == state and words in jobs[batch]["message"]
    for name, words in (inexpressible | {fp8: "this driver does not take convfp8"}).items():
        job = shoal.job(name)
        assert job["state"] == "unsupported" and words in job["message"]
    assert stage.is_clear()

    stage.play({})
    assert shoal.json("retry", "c")["retried"] == 5
    shoal.submit([key(8), key(9)], "again", *ENGINE, "--target", "gfx90a68")
    assert shoal.agent(url, "--miopen-driver", DRIVER, *ENGINE, "--exit-when-idle").wait() == 0
    assert shoal.jobs()["done"] == 13
    assert [row["reused"] for row in shoal.json("results", "again")] == [True, False, False]


def test_a_record_that_lost_a_solver_to_the_deadline_is_not_reused(shoal, stage, url):
    stage.play({"2": scene(ConvA=solver(1, alone="gate"), GemmB=solver(8, algorithm="GEMM"))})
    stage.gate.touch()
    done = shoal.run(*stage.tune([key(2)], "--trial-timeout", "5s"))
    assert "ConvA has no result: the driver was silent" in done.stderr
    stage.gate.unlink()
    assert [row[0] for row in record(shoal.json(*stage.tune([key(2)], "--name", "again")))] == ["ConvA", "GemmB"]


def test_a_driver_that_hangs_is_killed_with_its_children(shoal, stage, url):
    stage.play({"2": PLAIN | {"act": "hang"}, "3": PLAIN | {"act": "babble"}})
    # Its start-up run fails, and still tells the target and the version.
    (shoal.folder / "quick").write_text(f"""#!/bin/sh
        case "$*" in *--batchsize*) exec {DRIVER} "$@";; esac
        : >"$MIOPEN_USER_DB_PATH/gfx90a68.HIP.{VERSION}.ufdb.txt"; exit 3""")
    (shoal.folder / "quick").chmod(0o755)
    done = shoal.run("tune", shoal.write([key(2), key(3)]), "--name", "c", *ENGINE, "--miopen-driver", "./quick",
                     "--search", "none", "--trial-timeout", "0.5s", status=1)
    assert "quick on a small problem: the driver exited with status 3" in done.stderr
    assert [failures(shoal.job(key(batch))) for batch in (2, 3)] == [[("MIOpen", "timeout")]] * 2
    assert done.stdout.count("s and was killed; --trial-timeout allows more") == 2
    eventually(stage.is_clear, "nothing is left")


def test_progress_streams_and_every_stop_ends_the_driver(shoal, stage, url):
    stage.play({"2": scene(ConvA=solver(1, space=4, search="gate"))})
    stage.gate.touch()
    arguments = stage.tune([key(2)], "--name", "c", "--solver", "ConvA")

    def search_is_under_way(count):
        eventually(lambda: len(stage.runs(2)) == count and sum(
            " -V 1 " in line for line in shoal.processes().values()) == 2, "the driver waits, with its child")

    tune = shoal.start(*arguments)
    eventually(lambda: shoal.jobs() and shoal.json("status", "c")["trials"] == 2, "trials are reported")
    assert [(trial["config"], trial["time_ms"]) for trial in shoal.job(key(2))["trials"]] == [
        (best(1), 4), (best(2), 3)]
    eventually(lambda: shoal.json("status", "c")["progress"] == 0.45, "half of the search is reported")
    tune.send_signal(signal.SIGINT)
    assert tune.wait() == 1
    eventually(stage.is_clear, "Ctrl-C has left nothing")

    agent = stage.join(url, *ENGINE)
    search_is_under_way(2)
    shoal.run("pause", "c")
    eventually(stage.is_clear, "the pause has left nothing")
    shoal.run("resume", "c")
    search_is_under_way(3)
    agent.kill()
    eventually(stage.is_clear, "the agent's death has left nothing")

    shoal.run("agents", "drain", "a")
    stage.gate.unlink()
    assert record(shoal.json(*arguments)) == [("ConvA", best(4), 1, 0)]
    eventually(stage.is_clear, "the driver's child has ended with it")
