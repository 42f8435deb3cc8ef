"""Hosts where HTCondor's bindings would abort, fail to load or stall, and the way out of each."""

import contextlib
import importlib.util
import os
import socket
import subprocess
import sys
from pathlib import Path

from htcondor_exporter.errors import InputError

_FIPS = Path("/proc/sys/crypto/fips_enabled")


def check_host() -> None:
    """It never imports the bindings itself, since their abort would end this process."""
    if not importlib.util.find_spec("classad2"):
        raise InputError(
            f"HTCondor's bindings are not installed for Python {sys.version.split()[0]}. They are built for Linux with"
            " glibc, and lag behind the newest Python; install with an older one, or use the container image"
        )
    if _in_fips_mode() and subprocess.run([sys.executable, "-Pc", "import classad2"], capture_output=True).returncode:
        raise InputError(
            "this host is in FIPS mode, where the OpenSSL inside HTCondor's wheel aborts, in a container too."
            " Run the exporter on a host without FIPS mode; it only needs to reach the pool over the network"
        )
    try:
        socket.getaddrinfo(name := socket.gethostname(), None)
    except OSError as error:
        if error.errno == socket.EAI_AGAIN:  # HTCondor would retry this lookup for minutes
            print(
                f"Warning: no name server answers for this host's own name, so HTCondor's client will stall for"
                f" minutes. Add the line `127.0.1.1 {name}` to /etc/hosts.",
                file=sys.stderr,
            )


def _in_fips_mode() -> bool:
    with contextlib.suppress(OSError):
        return "OPENSSL_FORCE_FIPS_MODE" in os.environ or _FIPS.read_text().strip() == "1"
    return False
