"""PID, network and mount namespaces of one test's own.

HTCondor's daemons signal whole process families, and frozen ones outlive a crashed test. In here they can touch
nothing else, no address leads off the machine, and everything dies with the test.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

from tests.live.install import CACHE, OLD

SCRATCH = CACHE / "scratch"  # Each namespace mounts its own memory file system here.

_NEW_MOUNT, _NEW_PID, _NEW_NET = 0x00020000, 0x20000000, 0x40000000
_SET_PARENT_DEATH_SIGNAL = 1
_MARK = "LIVE_NAMESPACE"
_libc = ctypes.CDLL(None, use_errno=True)


def run_isolated(function):
    """Call `function` in a forked child in new namespaces. Returns its exit code, once all in there is dead."""

    def leave_the_host():
        if _libc.unshare(_NEW_MOUNT | _NEW_PID | _NEW_NET):
            raise OSError(ctypes.get_errno(), "cannot make namespaces")
        return _wait(_fork(be_init))

    def be_init():
        _furnish()
        child = _fork(function)
        while (ended := os.wait())[0] != child:  # Orphans end up here.
            pass
        return _exit_code(ended[1])

    return _wait(_fork(leave_the_host))


def require_namespace():
    if os.environ.get(_MARK) != _identity():
        raise RuntimeError(
            "refusing to run outside namespaces of its own: use the `pool` or `sandbox` fixture, "
            "or `python -m tests.live.isolated SCRIPT`"
        )


def name_host(name, address):
    """Make `name` resolve. No other name does."""
    require_namespace()
    with (SCRATCH / "hosts").open("a") as hosts:
        hosts.write(f"{address} {name}\n")


def drop_packets(match, verdict="drop"):
    """Silently drop what an nftables `match` selects, such as `ip daddr 127.0.0.5`. Returns the undo function."""
    require_namespace()
    table = f"inet drop_{os.urandom(4).hex()}"
    rules = f"table {table} {{\n chain arriving {{\n type filter hook input priority 0\n {match} {verdict}\n }}\n}}\n"
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)
    return lambda: subprocess.run(["nft", f"delete table {table}"], check=True)


def _furnish():
    def mount(*arguments):
        subprocess.run(["mount", "--no-mtab", *arguments], check=True)

    os.umask(0o022)
    SCRATCH.mkdir(exist_ok=True)
    mount("--make-rprivate", "/")
    mount("-t", "proc", "proc", "/proc")
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", SCRATCH)
    for name, text in (("hosts", "127.0.0.1 localhost\n"), ("nsswitch.conf", "passwd: files\nhosts: files\n")):
        (SCRATCH / name).write_text(text)
        if Path("/etc", name).exists():
            mount("--bind", SCRATCH / name, Path("/etc", name))
    # Debian's Alertmanager and amtool read their default templates from /usr/share/prometheus, and nowhere else.
    mount("--mkdir", "--rbind", "/usr/share", SCRATCH / "share")
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/usr/share")
    shared = {path.name: path for path in (SCRATCH / "share").iterdir()}
    for name, path in (shared | {"prometheus": OLD.folder / "root/usr/share/prometheus"}).items():
        Path("/usr/share", name).symlink_to(path)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= {_MARK: _identity(), "no_proxy": "*", "NO_PROXY": "*"}


def _identity():
    return " ".join(str(Path("/proc/self/ns", kind).readlink()) for kind in ("pid", "net", "mnt"))


def _fork(function):
    _flush()
    if child := os.fork():
        return child
    code = 1
    try:
        _libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        code = function() or 0
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BaseException:
        traceback.print_exc()
    finally:
        _flush()
        os._exit(code)


def _wait(child):
    try:
        return _exit_code(os.waitpid(child, 0)[1])
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise


def _exit_code(status):
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _flush():
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
