"""Directs the stand-in for MIOpenDriver. A problem's batch size chooses the scene that it plays."""

import json

from harness import ROOT, eventually

DRIVER = ROOT / "tests/doubles/miopen_driver.py"
VERSION = "3_3_0_abc123"
ENGINE = ("--engine", "miopen")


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


def record(job):
    return [(row["solver"], row["config"], row["time_ms"], row["workspace"]) for row in job["results"]]


def failures(job):
    return [(trial["solver"], trial["outcome"]) for trial in job["trials"] if trial["outcome"] != "ok"]


def reasons(job):
    return {row["solver"]: row["reason"] for row in job["reasons"]}
