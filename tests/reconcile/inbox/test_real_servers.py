"""Real Postfix and Dovecot on loopback, with local delivery only. Set TEST_MAIL_SERVERS=1, as root."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from notifications.core.encryption.records import read_ciphertexts
from notifications.ledger.models import Observation
from tests.instance import free_port
from tests.reconcile.inbox.support import attempt_of, suppressed
from tests.waiting import eventually, listens

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_MAIL_SERVERS"), reason="needs Postfix and Dovecot")

NOBODY = 65534
POSTFIX = """
compatibility_level = 3.6
queue_directory = {home}/queue
data_directory = {home}/state
maillog_file = {home}/postfix.log
maillog_file_prefixes = {home}
myhostname = relay.example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
smtpd_peername_lookup = no
default_transport = error:local delivery only
relay_transport = error:local delivery only
recipient_delimiter = +
smtpd_reject_unlisted_recipient = no
virtual_mailbox_domains = example.com
virtual_mailbox_base = {home}/mail
virtual_mailbox_maps = inline:{{reader@example.com=reader/, bounces@example.com=bounces/}}
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
"""
SERVICES = """
127.0.0.1:{smtp} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
error unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
postlog unix-dgram n - n - 1 postlogd
"""
DOVECOT = """
base_dir = {home}/dovecot
state_dir = {home}/dovecot
log_path = {home}/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = no
mail_location = maildir:{home}/mail/bounces
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid=65534 gid=65534 home={home}/mail
}}
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
"""


@pytest.fixture
def servers():
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)
        place = {"home": home, "smtp": free_port(), "imap": free_port()}
        for folder in ("postfix", "queue", "mail"):
            (home / folder).mkdir()
        shutil.chown(home / "mail", NOBODY, NOBODY)
        for name, text in {
            "postfix/main.cf": POSTFIX,
            "postfix/master.cf": SERVICES,
            "imap.conf": DOVECOT,
        }.items():
            (home / name).write_text(text.format(**place))
        postfix = ["postfix", "-c", home / "postfix"]
        subprocess.run([*postfix, "start"], check=True)
        stack.callback(subprocess.run, [*postfix, "stop"], check=True)
        dovecot = stack.enter_context(subprocess.Popen(["dovecot", "-F", "-c", home / "imap.conf"]))
        stack.callback(dovecot.terminate)
        eventually(lambda: listens(place["smtp"]) and listens(place["imap"]))
        yield place


def test_a_real_bounce_comes_back_into_the_ledger(world, line, servers):
    mailbox = {"imap_host": "127.0.0.1", "imap_port": servers["imap"], "imap_tls": "none"}
    mailbox |= {"imap_username": "bounces", "imap_password": "secret"}
    main = line("smtp", port=servers["smtp"], return_path="bounces@example.com", **mailbox)
    good, dead = world.post("reader@example.com"), world.post("gone@example.com")
    world.send()
    assert world.states(good) == world.states(dead) == ["accepted"]
    eventually(lambda: len(list(servers["home"].glob("mail/*/new/*"))) == 2)
    for _ in range(5):
        main.reconcile(seconds=61)
    assert (world.status(good), world.status(dead)) == ("accepted", "failed")
    assert suppressed() == [("email", "invalid_recipient", "all")]
    [raw] = read_ciphertexts([Observation.objects.get(source="mail").id]).values()
    assert f"Original-Envelope-Id: {attempt_of(dead).id.hex}".encode() in raw
    assert len(list(servers["home"].glob("mail/bounces/new/*"))) == 1
