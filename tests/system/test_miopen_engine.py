"""Campaigns of the MIOpen engine: their options, agents, reuse, kernels and files."""

import base64
import bz2
import contextlib
import hashlib
import sqlite3

import pytest
from harness import BUILD, PLUGIN, SMALL, eventually
from miopen_files import FWD, find_db
from miopen_stage import DRIVER, ENGINE, PLAIN, VERSION, Stage, best, key, reasons, scene, solver
from wire import Caller, result


@pytest.fixture
def stage(shoal):
    return Stage(shoal)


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
    for name in ("libamdhip64.so.7", "libhiprtc.so.7"):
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
