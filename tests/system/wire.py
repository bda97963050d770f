"""The agents' protocol, spoken over a plain socket, for requests that a real agent would not send or not repeat."""

import json
import socket
import struct
import uuid

from harness import PATIENCE_S

REQ_GREETING = b"\0SP\0\0\x30\0\0"


class Caller:
    def __init__(self, url):
        host, port = url.removeprefix("tcp://").rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), timeout=PATIENCE_S)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(REQ_GREETING)
        assert len(self.stream.read(len(REQ_GREETING))) == len(REQ_GREETING)
        self.agent = str(uuid.uuid4())

    def send(self, body):
        self.socket.sendall(struct.pack(">QI", len(body) + 4, 0x80000001) + body)

    def receive(self):
        (size,) = struct.unpack(">Q", self.stream.read(8))
        return json.loads(self.stream.read(size)[4:])

    def message(self, kind, **fields):
        return json.dumps({"protocol": 1, "type": kind, "agent": self.agent, **fields}).encode()

    def ask(self, kind, **fields):
        self.send(self.message(kind, **fields))
        return self.receive()

    def hello(self, name="caller", version="1", target="gfx90a68", operators=("conv",)):
        assert self.ask("hello", name=name, device="hip:0", target=target, model="a model", driver="a driver",
                        compiler="a compiler", solvers={"s": version}, operators=operators) == {}
        return self

    def claim(self):
        return self.ask("claim")["job"]

    def report(self, job, *trials):
        return self.ask("report", job=job["id"], token=job["token"], trials=trials)

    def finish(self, job, time_ms=1.0):
        result = dict(solver="s", config="a=1", time_ms=time_ms, default_config="a=0", default_ms=9.0,
                      workspace=str(2**40), error=0, cache_mode="warm")
        return self.ask("finish", job=job["id"], token=job["token"], state="done", results=[result], reasons=[])


def trial(number, **fields):
    return {"number": number, "solver": "s", "config": f"a={number}", "outcome": "ok", "time_ms": 1.0, **fields}
