"""Unpack the live tests' programs into one folder, and nowhere else: `python -m tests.live.install`."""

import argparse
import contextlib
import fcntl
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("LIVE_CACHE", "/var/tmp/htcondor-exporter-live")).absolute()
TOOLS = CACHE / "tools"  # from the host's own suite
TOOL_PACKAGES = ("debian-archive-keyring", "iproute2", "libfaketime", "nftables", "patchelf")
FAKETIME = TOOLS / f"root/usr/lib/{platform.machine()}-linux-gnu/faketime/libfaketimeMT.so.1"
KUBERNETES = CACHE / "kubernetes"
PROGRAMS = {
    "sbin": ["usr/sbin/condor_*"],
    "bin": [
        *("usr/bin/condor_*", "usr/bin/prometheus", "usr/bin/promtool", "usr/bin/*-alertmanager", "usr/bin/amtool"),
        *("usr/bin/victoria-metrics", "usr/bin/vmalert"),
    ],
    "libexec": ["usr/libexec/condor/*"],
}
# For each package, a command that shows that its programs run.
TRIALS = {
    "condor": ("condor_version", "-arch"),
    "prometheus": ("promtool", "--version"),
    "prometheus-alertmanager": ("amtool", "--version"),
    "victoria-metrics": ("vmalert", "--version"),
}


class Unavailable(Exception):
    """The live tests cannot run on this machine; the message says why."""


@dataclass(frozen=True)
class Release:
    """The programs of one Debian suite."""

    name: str
    suite: str
    packages: tuple[str, ...] = ("condor", "prometheus", "prometheus-alertmanager")
    suffix: str = ""  # of its folder

    @property
    def folder(self):
        return CACHE / f"{self.suite}{self.suffix}"

    @property
    def installed(self):
        return (self.folder / "complete").exists()

    def program(self, name):
        """The path of `condor_status`, `prometheus`, `promtool`, `prometheus-alertmanager`, `amtool`, ..."""
        for folder in PROGRAMS:
            if (path := self.folder / folder / name).exists():
                return path
        raise FileNotFoundError(f"no program {name} under {self.folder}")


OLD = Release("old", "trixie")  # HTCondor 23.9, Prometheus 2.53
NEW = Release("new", "sid")  # whatever is newest there
RELEASES = (OLD, NEW)
VICTORIA = Release("victoria", "sid", ("victoria-metrics",), "-victoria")


def install(wanted=RELEASES):
    """Get whatever is lacking, or raise Unavailable. Quick when nothing is."""
    if str(TOOLS / "bin") not in os.get_exec_path():
        os.environ["PATH"] += f"{os.pathsep}{TOOLS / 'bin'}"
    if all(release.installed for release in wanted) and (TOOLS / "complete").exists():
        return
    if not (Path("/etc/debian_version").exists() and shutil.which("apt-get")):
        raise Unavailable("the programs come from Debian's archive, and this machine is not Debian")
    if os.geteuid() != 0:
        raise Unavailable("installing the programs needs root")
    with _lock():
        if not (TOOLS / "complete").exists():
            _unpack_tools()
        with ThreadPoolExecutor() as threads:
            list(threads.map(_unpack, [release for release in wanted if not release.installed]))


def install_kubernetes():
    """Debian has neither Helm nor a kube-apiserver, so they come from conda-forge. Returns the programs' folder."""
    install()
    with _lock():
        if not (KUBERNETES / "complete").exists():
            if not shutil.which("micromamba"):
                raise Unavailable("Helm and Kubernetes are fetched with micromamba, which is not installed")
            shutil.rmtree(KUBERNETES, ignore_errors=True)
            packages = ("etcd", "kubernetes-client", "kubernetes-helm", "kubernetes-server")
            create = ("micromamba", "create", "--yes", "--root-prefix", CACHE / "conda", "--prefix", KUBERNETES)
            _run(*create, "--channel", "conda-forge", *packages, HOME=str(CACHE))
            (KUBERNETES / "complete").touch()
    return KUBERNETES / "bin"


def check_isolation():
    """Raise Unavailable unless daemons can run here, as nobody, in namespaces of their own."""
    if os.geteuid() != 0:
        raise Unavailable("making namespaces and running daemons as nobody needs root")
    _run("unshare", "--pid", "--fork", "--net", "--mount-proc", "ip", "link", "set", "lo", "up")
    if any(not folder.stat().st_mode & 0o001 for folder in (CACHE, *CACHE.parents)):
        raise Unavailable(f"user nobody cannot reach {CACHE}; set LIVE_CACHE to a folder that it can")


@contextlib.contextmanager
def _lock():
    os.umask(0o022)
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _unpack_tools():
    """With those of their libraries that the host lacks. An old keyring does not know the keys of newer suites."""
    print(f"Unpacking {', '.join(TOOL_PACKAGES)} into {TOOLS}", file=sys.stderr)
    shutil.rmtree(TOOLS, ignore_errors=True)
    root = TOOLS / "root"
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        private = _private_apt(Path(scratch))
        _apt(*private, "update", check=False)  # Another vendor's broken source is no reason to stop.
        _extract(private, TOOL_PACKAGES, Path(scratch), root)
        targets = ("indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
        if not (mirrors := _run("apt-get", *private, *targets).split()):
            raise Unavailable("apt has no source for Debian's main archive")
    (TOOLS / "mirror").write_text(mirrors[0])
    (TOOLS / "bin").mkdir()
    libraries = ":".join(str(path) for path in root.glob("**/*-linux-gnu"))
    for name in ("ip", "nft", "patchelf"):
        program = next(path for path in root.glob(f"**/*bin/{name}") if not path.is_symlink())
        (TOOLS / "bin" / name).write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{program}" "$@"\n')
        (TOOLS / "bin" / name).chmod(0o755)
    (TOOLS / "complete").touch()


def _unpack(release):
    print(f"Unpacking {', '.join(release.packages)} of Debian {release.suite} into {release.folder}", file=sys.stderr)
    shutil.rmtree(release.folder, ignore_errors=True)
    root = release.folder / "root"
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=release.folder) as scratch:
        keyring = (TOOLS / "root/usr/share/keyrings/debian-archive-keyring.gpg").resolve()
        sources = Path(scratch, "sources.list")
        sources.write_text(f"deb [signed-by={keyring}] {(TOOLS / 'mirror').read_text()} {release.suite} main\n")
        alone = [
            f"-oDir::Etc::SourceList={sources}",
            "-oDir::Etc::SourceParts=/dev/null",
            "-oDir::State::status=/dev/null",
        ]
        private = [*_private_apt(Path(scratch)), *alone]
        _apt(*private, "update", "--error-on=any")
        _extract(private, release.packages, Path(scratch), root)
    libraries = root / "usr/lib" / f"{platform.machine()}-linux-gnu"
    loader = next(libraries.glob("ld-linux-*.so.*"))
    for folder, patterns in PROGRAMS.items():
        (release.folder / folder).mkdir()
        for source in (path for pattern in patterns for path in root.glob(pattern) if path.is_file()):
            program = Path(shutil.copy(source, release.folder / folder))
            if _is_dynamic(program):
                _run("patchelf", "--set-interpreter", loader, program)
                _run("patchelf", "--force-rpath", "--set-rpath", f"{libraries}:{root}/usr/lib", program)
    for name, flag in map(TRIALS.get, release.packages):
        _run(release.program(name), flag, CONDOR_CONFIG="ONLY_ENV")
    (release.folder / "complete").touch()


def _private_apt(scratch):
    """Options that keep apt's lists and downloads away from the host's."""
    scratch.chmod(0o755)
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "archives/partial").mkdir(parents=True)
    return [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}", "-oDebug::NoLocking=true"]


def _extract(private, packages, scratch, root):
    _apt(*private, "install", "--download-only", "--reinstall", *packages)
    root.mkdir(parents=True, exist_ok=True)
    for package in sorted(scratch.glob("archives/*.deb")):
        _run("dpkg-deb", "-x", package, root)


def _is_dynamic(program):
    return subprocess.run(["patchelf", "--print-interpreter", program], capture_output=True).returncode == 0


def _apt(*arguments, check=True):
    options = ["-qy", "--no-install-recommends", "-oAcquire::Retries=3"]
    _run("apt-get", *options, *arguments, check=check, DEBIAN_FRONTEND="noninteractive")


def _run(*command, check=True, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if check and done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()[-600:]}")
    return done.stdout


def main():
    """Succeeds without the programs too, so that the other tests still run; except in CI."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also VictoriaMetrics, which only a nightly test needs")
    wanted = (*RELEASES, VICTORIA) if parser.parse_args().all else RELEASES
    try:
        install(wanted)
        check_isolation()
    except Unavailable as reason:
        print(f"LIVE TESTS CANNOT RUN: {reason}", file=sys.stderr)
        return int(in_ci())
    print(f"The live tests' programs are in {CACHE}")
    return 0


def in_ci():
    return os.environ.get("CI", "").lower() in ("true", "1")


if __name__ == "__main__":
    sys.exit(main())
