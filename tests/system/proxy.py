"""The network between agents and a coordinator, to be cut at a chosen moment."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """While `parted`, it loses all that is sent, and tells nobody. A connection that lost anything stays dead."""

    def __init__(self, url):
        self.upstream = url
        self.parted = False
        self.intercept = lambda request, reply: False  # true loses the reply
        self.sockets = [socket.create_server(("127.0.0.1", 0))]
        self.url = f"tcp://127.0.0.1:{self.sockets[0].getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    def accept(self):
        with suppress(OSError):
            while True:
                near = self.sockets[0].accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", int(self.upstream.rsplit(":", 1)[1])))
                except ConnectionError:
                    near.close()
                    continue
                self.sockets += [near, far]
                state = {"request": b"", "dead": False}
                for arguments in ((near, far, state, True), (far, near, state, False)):
                    threading.Thread(target=self.carry, args=arguments, daemon=True).start()

    def carry(self, source, sink, state, asking):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                state["dead"] |= self.parted
                if asking:
                    state["request"] = data
                if not state["dead"] and (asking or not self.intercept(state["request"], data)):
                    sink.sendall(data)
        with suppress(OSError):
            if not state["dead"]:
                sink.shutdown(socket.SHUT_RDWR)
