"""Pools that let in only some."""

import shutil

from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import in_sight, no_warm_up

# It may still read the checkout, wherever that is.
AS_DAEMON = ["setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups"]
AS_DAEMON += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def replace(file, text):
    """As a mounted secret is renewed: someone else's file, readable by a group, and saved on Windows."""
    new = file.with_name("new")
    new.write_bytes(b"\xef\xbb\xbf# for monitoring\r\n" + text.replace("\n", "\r\n").encode())
    shutil.chown(new, "nobody", "daemon")
    new.chmod(0o640)
    new.rename(file)


def test_a_read_token_is_enough_and_no_secret_gets_out(pool):
    pool.start(tokens=True)
    schedd, startd = pool.add_schedd(), pool.add_startd()
    foreign = Pool(pool.release).start(collectors=0, negotiator=False, tokens=True).token().read_text()
    expired, good, renewed = (pool.token(**how).read_text() for how in ({"expired": True}, {}, {"identity": "next"}))
    schedd.submit(seconds=86399, environment="PASSWORD=hunter2")
    file = new_folder("secret") / "token"
    replace(file, expired)
    exporter = Exporter(pool, "--token.file", file, "--log.level=debug", config=no_warm_up(), interval="3s")
    shutil.chown(exporter.folder, "daemon")
    exporter.command[:0] = AS_DAEMON
    exporter.start()

    exporter.logs("denied", "expired on")
    assert exporter.value("htcondor_up") == 0
    replace(file, good)
    exporter.shows("htcondor_schedd_activations_total", 1)
    exporter.shows("htcondor_schedd_activation_method_info", 1, method="epoch_history")
    in_sight(exporter, 1)

    replace(file, foreign)
    exporter.logs("collector", "denied", "refuses the token")
    exporter.logs("schedd", "denied", "refuses the token")
    served = [exporter.get(path).text for path in ("/metrics", "/", "/api/findings")]
    replace(file, renewed)
    in_sight(exporter, 1)

    replace(file, renewed[:-50].replace(".", " "))
    exporter.logs("not an IDTOKEN", "the last good token stays in use")
    file.unlink()
    exporter.logs(str(file), "No such file", "the last good token stays in use")
    exporter.after_polls(2)
    in_sight(exporter, 1)

    claims = eventually(lambda: [path.read_text().strip() for path in startd.folder.glob("log/.startd_claim_id*")])
    secrets = [text.strip().rpartition(".")[2] for text in (expired, good, foreign, renewed)]
    secrets += [claim[-32:] for claim in claims] + ["hunter2", renewed.split(".")[1][:40]]
    served += [exporter.get(path).text for path in ("/metrics", "/", "/api/findings")]
    stored = [path.read_text("latin-1") for path in exporter.state_dir.glob("*.sqlite")]
    assert not [secret for secret in secrets for text in (*served, *stored, exporter.log()) if secret in text]


def test_a_missing_token_and_a_closed_door_are_told_from_a_dead_daemon(pool):
    pool.start(negotiator=False, tokens=True)
    exporter = Exporter(pool).start()
    exporter.logs("denied", "the token is missing", "--token.file")
    exporter.stop()

    closed = pool.add_schedd(DENY_READ="exporter@pool.test")
    exporter = Exporter(pool, "--token.file", pool.token()).start()
    exporter.logs(f"schedd {closed.name}", "denied", "ALLOW_READ")
    exporter.shows("htcondor_up", 1)
    assert "connection refused" not in exporter.log()
