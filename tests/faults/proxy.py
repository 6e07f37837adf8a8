"""A TCP relay on loopback that can lose a reply, or stand for a broken network."""

import socket
import threading
from contextlib import suppress

from tests.support.stores import free_port


class Proxy:
    def __init__(self, port):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._target = ("127.0.0.1", port)
        self._is_cut = False
        self._sockets = set()
        self._trap = None

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", self.port))
        _in_background(self._accept)
        return self

    def __exit__(self, *_):
        self.cut()
        _hang_up(self._listener)

    def lose_reply(self, to=b"", containing=b"", then=lambda: None):
        """Hangs up in place of the next such reply. Gives an event that is set once it has."""
        sprung = threading.Event()
        self._trap = (to, containing, lambda: (then(), sprung.set()))
        return sprung

    def cut(self):
        self._is_cut = True
        _hang_up(*self._sockets.copy())

    def mend(self):
        self._is_cut = False

    def _accept(self):
        with suppress(OSError):
            while True:
                _in_background(self._relay, self._listener.accept()[0])

    def _relay(self, caller):
        with caller, suppress(OSError), socket.create_connection(self._target) as callee:
            for end in (caller, callee):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.add(caller)
            latest = {}
            _in_background(self._pump, caller, callee, lambda data: latest.update(request=data))
            self._pump(callee, caller, lambda data: self._springs(latest.get("request", b""), data))
            self._sockets.discard(caller)

    def _pump(self, source, sink, is_lost):
        with suppress(OSError):
            while not self._is_cut and (data := source.recv(1 << 16)) and not is_lost(data):
                sink.sendall(data)
        _hang_up(source, sink)

    def _springs(self, request, reply):
        if (trap := self._trap) and trap[0] in request and trap[1] in reply:
            self._trap = None
            trap[2]()
            return True
        return False


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _hang_up(*sockets):
    for end in sockets:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
