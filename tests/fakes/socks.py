"""A SOCKS5 proxy that joins every connection to one fake server, whatever host was asked for."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit


@contextmanager
def socks_proxy(fake):
    """Gives its URL, and the list of the hosts that it is asked for."""
    hosts = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(300)
            client.sendall(b"\x05\x00")
            hosts.append(client.recv(300)[5:-2].decode())
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", urlsplit(fake.root).port)) as server:
                while data := (ready := select.select([client, server], [], [])[0][0]).recv(65_536):
                    (server if ready is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"socks5://127.0.0.1:{proxy.server_address[1]}", hosts
        proxy.shutdown()
