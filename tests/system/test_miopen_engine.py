"""The MIOpen engine, with a stand-in for MIOpenDriver. A problem's batch size chooses the scene that it plays."""

import base64
import bz2
import contextlib
import hashlib
import json
import signal
import sqlite3

import pytest
from harness import BUILD, PLUGIN, ROOT, SMALL, eventually
from miopen_files import FWD, find_db
from wire import Caller, result

DRIVER = ROOT / "tests/doubles/miopen_driver.py"
VERSION = "3_3_0_abc123"
ENGINE = ("--engine", "miopen")
OUTSIDE_RECORD = "a record holds the four fastest, and the fastest that needs no workspace"


def key(batch, direction="F"):
    sizes = "4-10-10-3x3-4-8-8" if direction == "F" else "4-8-8-3x3-4-10-10"
    return f"{sizes}-{batch}-0x0-1x1-1x1-0-NCHW-FP32-{direction}"


def solver(ms, workspace=0, algorithm="Direct", **more):
    return dict(ms=ms, workspace=workspace, algorithm=algorithm, **more)


def scene(**solvers):
    return {"solvers": solvers}


def best(number):
    return f"Tile<{number}, 4> x"


PLAIN = scene(ConvA=solver(1, 64, space=4), GemmB=solver(3, algorithm="GEMM"))


class Stage:
    def __init__(self, shoal):
        self.shoal, self.gate = shoal, shoal.folder / "driver/gate"
        self.gate.parent.mkdir()
        shoal.env["STAND_IN_FOLDER"] = str(self.gate.parent)
        for name in ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
            shoal.env.pop(name, None)
        self.play({})

    def play(self, scenes):
        self.gate.with_name("play.json").write_text(json.dumps({"other": PLAIN} | scenes))

    def runs(self, batch):
        runs = map(json.loads, self.gate.with_name("journal.txt").read_text().splitlines())
        return [run for run in runs if run["argv"][1:3] == ["--batchsize", str(batch)]]

    def alone(self, batch):
        return [run["variables"].get("MIOPEN_DEBUG_FIND_ONLY_SOLVER") for run in self.runs(batch)
                if run["variables"]["MIOPEN_FIND_ENFORCE"] == "1"]

    def tune(self, keys, *arguments):
        return ["tune", self.shoal.write(keys), *ENGINE, "--miopen-driver", DRIVER, *arguments]

    def join(self, url, *arguments):
        agent = self.shoal.agent(url, "--name", "a", "--miopen-driver", DRIVER, *arguments)
        eventually(lambda: "miopen" in [row["engine"] for row in self.shoal.json("agents")], "the agent is there")
        return agent

    def is_clear(self):
        return (not [line for line in self.shoal.processes().values() if " -V 1 " in line or "keeper" in line]
                and not list((self.shoal.folder / "tmp").glob("shoal-miopen-*")))


@pytest.fixture
def stage(shoal):
    return Stage(shoal)


def record(job):
    return [(row["solver"], row["config"], row["time_ms"], row["workspace"]) for row in job["results"]]


def failures(job):
    return [(trial["solver"], trial["outcome"]) for trial in job["trials"] if trial["outcome"] != "ok"]


def reasons(job):
    return {row["solver"]: row["reason"] for row in job["reasons"]}


@pytest.mark.smoke
def test_tune_writes_miopens_files(shoal, stage):
    stage.play({"2": scene(ConvA=solver(1, 1 << 40, space=4), GemmB=solver(3, algorithm="GEMM", blob=1_200_000))})
    shoal.env.update(HIP_VISIBLE_DEVICES="5,3", MIOPEN_FIND_MODE="2", MIOPEN_DEBUG_CONV_GEMM="0",
                     MIOPEN_TUNING_PATIENCE="1", MIOPEN_DISABLE_CACHE="1", MIOPEN_SYSTEM_DB_PATH="/system")
    keys = [key(2), key(3, "B"), key(4, "W")]
    status = shoal.json(*stage.tune(keys, "--name", "c", "--device", "hip:1", "--budget", 3, "--time-limit", "1h"))
    assert (status["engine"], status["trials"], status["failed_trials"]) == ("miopen", 15, 0)
    assert [(row["target"], row["solvers"]) for row in status["targets"]] == [("gfx90a68", {"MIOpen": VERSION})]
    assert [[row[name] for name in ("solver_version", "verified", "error", "default_ms", "deterministic", "trials")]
            for row in status["results"][:2]] == [[VERSION, True, 2.5e-8, None, None, trials] for trials in (3, 1)]

    out = shoal.folder / "shoal-out"
    assert (out / "gfx90a68.HIP.fdb.txt").read_text().splitlines() == [
        f"{name}=ConvA:2.0,{workspace},miopenConvolution{word}AlgoDirect;GemmB:3.0,0,miopenConvolution{word}AlgoGEMM"
        for name, workspace, word in zip(keys, (1 << 40, 64, 64), ("Fwd", "BwdData", "BwdWeights"))]
    assert [line.split("=")[1] for line in (out / "gfx90a68.db.txt").read_text().splitlines()] == [
        f"ConvA:{best(3)}"] * 3
    with contextlib.closing(sqlite3.connect(out / "gfx90a68.kdb")) as db:
        packed, raw = db.execute("SELECT kernel_name, kernel_args, uncompressed_size, kernel_blob FROM kern_db"
                                 " ORDER BY 1").fetchall()
    code = f"ConvA {best(3)} ".encode() * 100
    assert (*packed[:3], bz2.decompress(packed[3])) == ("ConvA.s.o", f"-DP={best(3)} -mcpu=gfx90a", len(code), code)
    assert raw[:2] == ("GemmB.s.o", "-DP= -mcpu=gfx90a")

    search, first, second = stage.runs(2)
    assert search["argv"][-8:] == "--forw 1 -t 1 -V 1 -i 10".split()
    for run, files, variables in (
            (search, [], dict(MIOPEN_FIND_ENFORCE="4", MIOPEN_DEBUG_TUNING_ITERATIONS_MAX="3",
                              MIOPEN_TUNING_TIME_MS_MAX="3600000")),
            (first, [f"gfx90a68.HIP.{VERSION}.udb.txt"],
             dict(MIOPEN_FIND_ENFORCE="1", MIOPEN_DEBUG_FIND_ONLY_SOLVER="ConvA"))):
        folder = run["variables"]["TMPDIR"]
        assert (run["files"], run["mode"]) == (files, 0o700)
        assert run["variables"] == variables | dict(
            TMPDIR=folder, MIOPEN_USER_DB_PATH=folder, MIOPEN_CUSTOM_CACHE_DIR=folder, HIP_VISIBLE_DEVICES="3",
            MIOPEN_FIND_MODE="1", MIOPEN_LOG_LEVEL="5", MIOPEN_SYSTEM_DB_PATH="/system")
    assert stage.is_clear()
    assert shoal.run("results", "c").stdout.splitlines()[2].split()[2:7] == ["ConvA", str(1 << 40), "-", "-", "2.000"]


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


def test_an_install_puts_the_solvers_that_lost_behind_and_drops_a_wrong_one(shoal, stage, url):
    stage.play({"2": scene(ConvWrong=solver(0.5, 8, alone="wrong"), ConvSlow=solver(9, 8),
                           ConvUnlisted=solver(12, find="unlisted"),
                           **{f"Conv{ms}": solver(ms, 8) for ms in range(1, 5)})})
    assert "ConvWrong has no result" in shoal.run(*stage.tune([key(2)], "--name", "c")).stderr
    assert "default" not in shoal.run("show", "c", key(2)).stdout
    shoal.write([f"{key(2)}=ConvWrong:0.25,8,{FWD};ConvSlow:0.5,8,{FWD};ConvOld:20,0,{FWD}"], "gfx90a68.HIP.fdb.txt")
    shoal.env.update(MIOPEN_USER_DB_PATH="user", MIOPEN_CUSTOM_CACHE_DIR="user")
    install = ["--install-user", "--system-db", ".", "--miopen-version", VERSION]
    assert "ConvWrong gave wrong output" in shoal.run("export", "c", *install).stderr
    installed = shoal.folder / f"user/gfx90a68.HIP.{VERSION}.ufdb.txt"
    assert {name: values[0] for (_, name), values in find_db(installed).items()} == dict(
        Conv1=1, Conv2=2, Conv3=3, Conv4=4, ConvUnlisted=12, ConvSlow=12.5, ConvOld=20)
    assert all(file["unchanged"] for file in shoal.json("export", "c", *install))

    installed.unlink()
    shoal.run(*stage.tune([key(2)], "--name", "one", "--solver", "Conv2"))
    assert "will go on using ConvSlow" in shoal.run("export", "one", *install).stderr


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


def test_the_engines_keep_apart_and_take_turns(shoal, stage, url):
    stage.play({"2": scene(ConvA=solver(1, space=4, search="gate"))})
    stage.gate.touch()
    assert "no agent is connected with --miopen-driver" in shoal.submit([key(2)], "c", *ENGINE, status=1).stderr
    own = Caller(url).hello(solvers={"MIOpen": VERSION}, compiler="MIOpenDriver")
    builder = Caller(url).hello("builder", target="gfx*", builder=True)
    shoal.submit([key(2)], "c", *ENGINE, "--target", "gfx90a68")
    assert own.claim() is None and builder.claim() is None
    assert "no agent for this target is connected with --miopen-driver" in shoal.run("status", "c").stdout
    own.ask("goodbye")

    agent = stage.join(url, "--plugin", PLUGIN)
    eventually(lambda: shoal.json("status", "c")["trials"], "MIOpen searches")
    cpu, gpu = [row for row in shoal.json("agents") if row["name"] == "a"]
    assert [(row["device"], row["engine"]) for row in (cpu, gpu)] == [("cpu", "shoal"), ("hip:0", "miopen")]
    shoal.submit([SMALL], "foreign", "--target", "gfx90a68")
    shoal.submit([SMALL], "own", "--solver", "sleepy", "--search", "none")
    assert [row["target"] for row in shoal.json("status", "own")["targets"]] == [cpu["target"]]
    heard = "SELECT expires_at FROM agents WHERE device = 'cpu'"
    before = shoal.sql(heard)
    eventually(lambda: shoal.sql(heard) != before, "the other worker has claimed again")
    assert shoal.jobs("own")["queued"] == 1
    stage.gate.unlink()
    assert [shoal.json("wait", name)["jobs"]["done"] for name in ("c", "own")] == [1, 1]
    assert shoal.json("status", "foreign")["targets"][0]["compiler"] is None

    stage.play({"version": "3_4_0_"})
    shoal.submit([key(3)], "later", *ENGINE)
    (cause,) = eventually(lambda: [row["cause"] for row in shoal.json("agents") if row["cause"]], "it is quarantined")
    assert f"is now MIOpen 3_4_0_ on gfx90a68, and was {VERSION}" in cause
    shoal.run("agents", "drain", "a")
    assert agent.wait() == 0


def test_each_gpu_serves_both_engines_if_shoal_can_open_it(shoal, stage, url):
    for name in ("libamdhip64.so.6", "libhiprtc.so.6"):
        (shoal.folder / name).symlink_to(BUILD / "lib/gpu_host.so")
    agent = shoal.start("--coordinator", url, "--ready-fd", 1, "--miopen-driver", DRIVER, "--device", "hip:1",
                        "--device", "hip:7", program="shoal-agent", LD_LIBRARY_PATH=str(shoal.folder))
    assert agent.stdout.readline() == "\n", agent.log.read_text()
    rows = [(row["device"], row["engine"], row["model"]) for row in shoal.json("agents")]
    model = rows[1][2]
    assert rows == [("hip:1", "miopen", model), ("hip:1", "shoal", model), ("hip:7", "miopen", "unknown model")]
    assert "only MIOpen's solvers are offered" in agent.log.read_text()


def test_options_reuse_and_deletion(shoal, stage, url):
    blob = hashlib.shake_128(b"GemmB").digest(1_200_000)
    stage.play({"2": scene(ConvA=solver(0.5, 64, space=4), GemmB=solver(3, algorithm="GEMM", blob=len(blob)))})
    stage.join(url, *ENGINE)

    def outcome(name, *arguments, status=0):
        shoal.submit([key(2)], name, *ENGINE, *arguments)
        shoal.run("wait", name, status=status)
        return [(row["solver"], row["config"], row["reused"]) for row in shoal.json("results", name)]

    def both(params, reused):
        return [("ConvA", params, reused), ("GemmB", "", reused)]

    assert outcome("untuned", "--search", "none") == both("", False)
    assert outcome("brief", "--time-limit", "2s") == both(best(2), False)
    assert outcome("full") == both(best(4), False)
    assert outcome("less", "--budget", 1) == both(best(4), True)
    assert outcome("longer", "--time-limit", "3h") == both(best(4), False)
    assert outcome("forced", "--budget", 1, "--force") == both(best(1), False)
    assert outcome("lean", "--max-workspace", 63) == [("GemmB", "", False)]
    assert outcome("named", "--solver", "ConvA", "--solver", "ConvNew") == [("ConvA", best(4), False)]
    assert reasons(shoal.job(key(2), "named")) == {"ConvNew": "it does not apply"}
    assert outcome("typo", "--solver", "it's $(wrong)", status=1) == []
    assert "Invalid value of MIOPEN_DEBUG_FIND_ONLY_SOLVER: it's $(wrong)" in shoal.job(key(2), "typo")["message"]

    assert shoal.sql("SELECT count(*) FROM kernels") == "5"
    for name in ("untuned", "brief", "full", "longer", "forced", "lean", "named"):
        shoal.run("delete", name)
    assert shoal.sql("SELECT count(*) FROM kernels") == "2"
    assert shoal.sql("SELECT name, uncompressed_size = 0 AND md5(blob) = hash, hash FROM source_kernels"
                     " ORDER BY name").splitlines()[1] == f"GemmB.s.o|t|{hashlib.md5(blob).hexdigest()}"
    shoal.run("delete", "less")
    assert shoal.sql("SELECT count(*) FROM kernels") == "0"


def test_kernels_are_checked_and_safe_to_send_twice(shoal, postgres):
    shoal.env["SHOAL_DB"] = postgres.url
    shoal.run("access", "roles")
    assert postgres.sql("CREATE ROLE server LOGIN IN ROLE shoal_coordinator;"
                        "CREATE ROLE operator1 LOGIN IN ROLE shoal_operator").returncode == 0
    url = shoal.serve("--lease", "1h", "--db", postgres.url.replace("user=tester", "user=server")).url
    caller = Caller(url).hello(engine="miopen", solvers={"MIOpen": VERSION})
    shoal.submit([key(2)], "c", *ENGINE)
    job = caller.claim()
    digest = hashlib.sha256(b"k.o\n-O3\nmd5\n0\nfirstsecond").hexdigest()

    def send(number, data, token=None):
        return caller.ask("kernel", job=job["id"], token=token or job["token"], digest=digest, piece=dict(
            name="k.o", arguments="-O3", hash="md5", uncompressed_size="0", number=number, pieces=2,
            data=base64.b64encode(data).decode()))

    def finish():
        return caller.finish(job, results=[result(algorithm="miopenConvolutionFwdAlgoGEMM", kernels=[digest])])

    assert send(0, b"first", token="99") == {"held": False, "kept": False}
    assert send(0, b"first") == {"held": True, "kept": False}
    assert send(1, b"damaged") == {"error": "the kernel does not have its digest", "retry": False}
    assert finish() == {"held": False}
    job = caller.claim()
    assert [send(*piece)["kept"] for piece in [(0, b"first"), (0, b"first"), (1, b"second"), (1, b"second")]] == [
        False, False, True, True]
    assert finish() == finish() == {"held": True}
    assert postgres.sql("SELECT name, encode(blob, 'escape') FROM shoal.source_kernels").stdout == "k.o|firstsecond\n"
    assert postgres.sql("SELECT count(*) FROM shoal.kernel_pieces").stdout == "0\n"
    shoal.run("delete", "c", "--db", postgres.url.replace("user=tester", "user=operator1"))
    assert postgres.sql("SELECT count(*) FROM shoal.kernels").stdout == "0\n"


def test_what_cannot_be_honoured_is_refused(shoal, stage, url):
    for arguments, words in [
            (["--seed", 1], "cannot honour --seed"), (["--base", "b"], "cannot honour --base"),
            (["--deterministic"], "cannot honour --deterministic"), (["--cache", "cold"], "cannot honour --cache cold"),
            (["--solver", "a;b"], "one solver's name"), (["--target", "cpu-avx2"], "needs an AMD GPU's target")]:
        assert words in shoal.submit([SMALL], "c", *ENGINE, *arguments, status=2).stderr
    assert "cannot honour --format trials" in shoal.run(*stage.tune([SMALL], "--format", "trials"), status=2).stderr
    stage.play({"other": PLAIN | {"act": "abort"}})
    shoal.env["HIP_VISIBLE_DEVICES"] = "4"
    for driver, device, words in [
            ("absent", "cpu", "driver absent on hip:0: there is no such file"),
            ("list.txt", "cpu", "it is not an executable file"),
            (DRIVER, "cpu", "would tell the target and MIOpen's version: the driver crashed: Aborted"),
            (DRIVER, "hip:1", "HIP_VISIBLE_DEVICES=4 leaves no such device")]:
        assert words in shoal.run("tune", "list.txt", *ENGINE, "--miopen-driver", driver, "--device", device,
                                  status=1).stderr
    assert stage.is_clear()
