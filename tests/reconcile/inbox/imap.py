"""Just enough of an IMAP server. It refuses every command that would change the folder."""

import re
import socketserver
from contextlib import contextmanager

from tests.loopback import in_a_thread


class Session(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"* OK ready\r\n")
        while line := self.rfile.readline():
            tag, _, command = line.decode().strip().partition(" ")
            reply = self.answer(command)
            self.wfile.write((reply or b"") + f"{tag} {'NO' if reply is None else 'OK'} done\r\n".encode())
            if command == "STARTTLS":
                self.request = self.server.starttls.wrap_socket(self.request, server_side=True)
                self.setup()

    def answer(self, command):
        self.server.commands.append(command.partition(" ")[0])
        mails = self.server.mails
        if found := re.fullmatch(r"UID SEARCH UID (\d+):\*", command):
            numbers = range(max(min(int(found[1]), len(mails)), 1), len(mails) + 1)
            return f"* SEARCH {' '.join(map(str, numbers))}\r\n".encode()
        if found := re.fullmatch(r"UID FETCH (\d+) \(BODY.PEEK\[]<0.(\d+)>\)", command):
            raw = mails[int(found[1]) - 1][: int(found[2])]
            self.server.fetches += 1
            return f"* {found[1]} FETCH (BODY[]<0> {{{len(raw)}}}\r\n".encode() + raw + b")\r\n"
        return {
            "CAPABILITY": b"* CAPABILITY IMAP4rev1 STARTTLS\r\n",
            "STARTTLS": b"",
            'LOGIN bounces "secret"': b"",
            'EXAMINE "INBOX"': f"* {len(mails)} EXISTS\r\n* OK [UIDVALIDITY {self.server.validity}] ok\r\n".encode(),
            "LOGOUT": b"* BYE\r\n",
        }.get(command)


@contextmanager
def running():
    with in_a_thread(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session)) as server:
        server.mails, server.validity, server.fetches, server.commands = [], 1, 0, []
        server.options = {
            "imap_host": "127.0.0.1",
            "imap_port": server.server_address[1],
            "imap_tls": "none",
            "imap_username": "bounces",
            "imap_password": "secret",
        }
        yield server
