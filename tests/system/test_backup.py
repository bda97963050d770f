"""shoal backup and restore. test_released.py restores each release's backup."""

import os
import stat
import subprocess

from harness import SMALL, Shoal, small_keys
from postgres import program
from wire import Caller, trial

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'shoal' ORDER BY 1"


def contents(sql):
    tables = sql(TABLES).split()
    return sql(" UNION ALL ".join(f"SELECT '{table}' || row::text FROM shoal.{table} AS row" for table in tables)
               + " ORDER BY 1").strip()


def test_a_backup_of_a_running_campaign_goes_on_in_another_server(shoal, postgres):
    server = shoal.serve("--lease", "1h")
    caller = Caller(server.url).hello()
    shoal.submit(small_keys(3))
    caller.finish(caller.claim(), trials=[trial(1), trial(2, outcome="fault", message="\\N\t'\u00e9")])
    shoal.run("submit", shoal.write(small_keys(3)[2:]), "--name", "other", "--priority", "1", "--force")
    caller.finish(caller.claim())
    shoal.run("release", "create", "v1", "--from", "other")
    running = caller.claim()
    before = contents(shoal.sql)
    assert shoal.json("backup", "b") == {"path": "b", "schema": shoal.json("--version")["schema"]}
    assert stat.S_IMODE((shoal.folder / "b").stat().st_mode) == 0o600

    postgres.sql("CREATE ROLE owner LOGIN PASSWORD 'se cret'; GRANT CREATE ON DATABASE postgres TO owner")
    rules = postgres.folder / "data/pg_hba.conf"
    rules.write_text("local all owner scram-sha-256\n" + rules.read_text())
    postgres.stop()
    postgres.start()
    shoal.env["SHOAL_DB"] = postgres.url.replace("tester", "owner&password=se%20cret")
    shoal.run("status")
    shoal.run("restore", "b")
    assert contents(lambda statement: postgres.sql(statement).stdout) == before
    assert "release" in postgres.sql("SET search_path = shoal; DELETE FROM sources WHERE name = 'v1'").stderr

    caller = Caller(shoal.serve("--lease", "1h").url, caller.agent)
    caller.finish(running)
    caller.finish(caller.claim())
    assert shoal.json("wait", "c")["jobs"]["done"] == 3
    shoal.submit([SMALL], "new")
    shoal.run("backup", "again")


def test_a_restore_overwrites_nothing_and_takes_only_a_whole_backup(shoal, tmp_path, template):
    shoal.submit([SMALL], "c", "--target", "gfx90a68")
    shoal.run("backup", "b")
    assert "overwrites nothing" in shoal.run("restore", "b", status=1).stderr and shoal.jobs()["queued"] == 1

    other = Shoal(tmp_path, tmp_path / "other")
    other.copy_database_from(template)
    server = other.serve()
    assert f"stop shoal serve {server.pid} on " in other.run("restore", "b", status=1).stderr
    other.sql("CREATE TABLE public.foreign_table ()")
    subprocess.run([program("pg_dump"), "-Fc", "-n", "public", "-f", tmp_path / "foreign",
                    "host=/proc/self/cwd port=5432 user=shoal dbname=postgres"], cwd=other.home / "postgres",
                   env=other.env, check=True)
    server.terminate()
    server.communicate()
    (tmp_path / "cut").write_bytes((tmp_path / "b").read_bytes()[:-100])
    for name, cause in (("absent", "No such file"), ("list.txt", "archive"), ("cut", "end of file"),
                        ("foreign", "foreign is no backup of Shoal's")):
        assert cause in other.run("restore", name, status=1).stderr
    assert "holds nothing of Shoal's" in other.run("backup", "b", status=1).stderr
    other.run("restore", "b")
    assert other.json("status") == shoal.json("status")


def test_a_backup_that_fails_leaves_the_old_one(shoal, url):
    (shoal.folder / "out").mkdir()
    shoal.write(["old"], "out/b")
    failed = subprocess.run(["prlimit", "--fsize=9000", shoal.programs / "shoal", "backup", "out/b"], env=shoal.env,
                            cwd=shoal.folder, text=True, capture_output=True)
    assert failed.returncode == 1 and "cannot write out/b" in failed.stderr
    assert os.listdir(shoal.folder / "out") == ["b"] and (shoal.folder / "out/b").read_text() == "old\n"
    assert "cannot write nowhere/b: No such file" in shoal.run("backup", "nowhere/b", status=1).stderr
