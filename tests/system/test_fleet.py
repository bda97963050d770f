"""serve, submit and real agents, as separate programs."""

import shutil
import signal

from harness import PLUGIN, SMALL, eventually, small_keys

KEYS = small_keys(4)


def join(shoal, url, name, *options):
    agent = shoal.agent(url, "--name", name, "--plugin", PLUGIN, *options)
    (row,) = eventually(lambda: [row for row in shoal.json("agents") if row["name"] == name], f"{name} is connected")
    agent.target = row["target"]
    return agent


def submit_sleepy(shoal, keys=KEYS):
    return shoal.json("submit", shoal.write(keys), "--name", "c", "--solver", "sleepy")


def assert_all_done(shoal, keys=KEYS):
    assert shoal.json("wait", "c")["jobs"]["done"] == len(keys)
    results = shoal.json("results", "c")
    assert [result["key"] for result in results] == keys
    return results


def test_two_agents_of_two_coordinators_share_a_campaign(shoal):
    agents = [join(shoal, shoal.serve().url, name) for name in "ab"]
    assert [(row["name"], row["state"]) for row in shoal.json("agents")] == [("a", "idle"), ("b", "idle")]
    (target,) = submit_sleepy(shoal, small_keys(8))["targets"]
    assert (target["target"], target["jobs"], list(target["solvers"])) == (agents[0].target, 8, ["sleepy"])
    assert {result["agent"] for result in assert_all_done(shoal, small_keys(8))} == {"a", "b"}
    assert shoal.json("status", "c")["trials"] == 8 * 8


def test_an_agent_may_start_first_and_exits_when_idle(shoal):
    first = shoal.serve()
    target = join(shoal, first.url, "scout").target
    shoal.end_all()
    url = "ipc://coordinator.socket"
    shoal.run("submit", shoal.write([SMALL]), "--name", "c", "--target", target, "--target", "gfx90a68",
              "--search", "none", "--solver", "cpu_gemm")
    agent = shoal.agent(url, "--exit-when-idle")
    shoal.serve(url=url)
    assert agent.wait() == 0
    assert shoal.jobs() == dict(total=2, queued=1, running=0, done=1, unsupported=0, failed=0)
    assert "1 jobs wait: no agent for this target is connected" in shoal.run("status", "c").stdout
    assert "has not ended" in shoal.run("export", "c").stderr


def test_a_stopped_agent_hands_its_job_back_and_its_trials_stay(shoal):
    url = shoal.serve("--lease", "1h").url
    first = join(shoal, url, "a")
    submit_sleepy(shoal, [SMALL])
    eventually(lambda: shoal.job()["trials"], "a trial is reported")
    first.terminate()
    first.wait()
    join(shoal, url, "b")
    assert_all_done(shoal, [SMALL])
    assert shoal.job()["trials"][0]["agent"] == "a"


def test_a_frozen_agents_job_moves_and_its_late_work_changes_nothing(shoal):
    url = shoal.serve("--lease", "4s").url
    frozen = join(shoal, url, "frozen")
    shoal.json("submit", shoal.write([SMALL]), "--name", "c", "--solver", "sleepy", "--solver", "slow")
    eventually(lambda: shoal.jobs()["running"], "the job runs")
    frozen.send_signal(signal.SIGSTOP)
    join(shoal, url, "other")
    results = shoal.json("wait", "c") and shoal.json("results", "c")
    assert {result["agent"] for result in results} == {"other"}
    frozen.send_signal(signal.SIGCONT)
    eventually(lambda: "the lease ran out" in frozen.log.read_text(), "the agent hears of its loss")
    assert shoal.json("results", "c") == results


def test_a_killed_coordinator_is_replaced_with_no_work_lost(shoal):
    url = "ipc://coordinator.socket"
    shoal.serve()  # keeps the database up
    first = shoal.serve(url=url)
    join(shoal, url, "a")
    submit_sleepy(shoal)
    eventually(lambda: shoal.jobs()["done"], "a job is done")
    first.kill()
    first.wait()
    shoal.serve(url=url)
    assert_all_done(shoal)
    assert shoal.json("status", "c")["trials"] == 8 * len(KEYS)


def test_a_database_that_crashes_and_returns_loses_no_work(shoal, postgres):
    shoal.env["SHOAL_DB"] = postgres.url
    server = shoal.serve()
    join(shoal, server.url, "a")
    submit_sleepy(shoal)
    eventually(lambda: shoal.jobs()["done"], "a job is done")
    postgres.stop()
    eventually(lambda: "warning" in server.log.read_text(), "the coordinator misses the database")
    postgres.start()
    assert_all_done(shoal)
    assert shoal.json("status", "c")["trials"] == 8 * len(KEYS)


def test_serve_stays_on_loopback_unless_told_and_names_a_port_in_use(shoal):
    assert "--insecure" in shoal.run("serve", "--listen", "tcp://0.0.0.0:0", status=1).stderr
    url = shoal.serve().url
    assert f"cannot listen at {url}: Address in use" in shoal.run("serve", "--listen", url, status=1).stderr


def test_an_agent_outlives_its_temporary_folder_and_a_broken_compiler_costs_no_job(fresh):
    compiler = fresh.folder / "cc"
    compiler.symlink_to(shutil.which("cc"))
    fresh.env["SHOAL_CC"] = str(compiler)
    agent = join(fresh, fresh.serve().url, "a")
    fresh.run("submit", fresh.write([SMALL]), "--name", "warm", "--solver", "spare")
    fresh.run("wait", "warm")
    shutil.rmtree(next((fresh.folder / "tmp").iterdir()))
    fresh.run("submit", fresh.write([SMALL]), "--name", "c", "--solver", "cpu_gemm", "--search", "none")
    assert_all_done(fresh, [SMALL])

    compiler.unlink()
    fresh.run("submit", fresh.write([SMALL]), "--name", "d", "--solver", "cpu_gemm")
    assert agent.wait() == 1 and "the compiler does not work on this host" in agent.log.read_text()
    job = fresh.job(campaign="d")
    assert job["state"] == "queued" and all(trial["outcome"] != "compile_error" for trial in job["trials"])
