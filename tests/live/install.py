"""Unpack real HTCondor, Prometheus, Alertmanager and vmalert from Debian: `python -m tests.live.install`."""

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
HOST_TOOLS = {"patchelf": "patchelf", "nft": "nftables", "ip": "iproute2", "unshare": "util-linux", "mount": "mount"}
FAKETIME = Path(f"/usr/lib/{platform.machine()}-linux-gnu/faketime/libfaketimeMT.so.1")
# Debian's Alertmanager and amtool read their default templates from here, and nowhere else.
TEMPLATES = Path("/usr/share/prometheus/alertmanager")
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
NEW = Release("new", "sid")  # HTCondor 25.14, Prometheus 3
RELEASES = (OLD, NEW)
VICTORIA = Release("victoria", "sid", ("victoria-metrics",), "-victoria")


def install():
    """Get whatever is lacking, or raise Unavailable. Quick when nothing is."""
    wanted = (*RELEASES, VICTORIA)
    if all(release.installed for release in wanted) and not _lacking_host_packages() and _has_templates():
        return
    if not (Path("/etc/debian_version").exists() and shutil.which("apt-get")):
        raise Unavailable("the programs come from Debian's archive, and this machine is not Debian")
    if os.geteuid() != 0:
        raise Unavailable("installing the programs needs root")
    os.umask(0o022)
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lacking = [release for release in wanted if not release.installed]
        if lacking or _lacking_host_packages():
            # An old keyring does not know the keys of the newer suites.
            _apt("update", check=False)  # Another vendor's broken source is no reason to stop.
            _apt("install", "debian-archive-keyring", *_lacking_host_packages())
        with ThreadPoolExecutor() as threads:
            list(threads.map(_unpack, lacking))
        if not _has_templates():
            TEMPLATES.mkdir(parents=True, exist_ok=True)
            for template in (OLD.folder / "root" / TEMPLATES.relative_to("/")).glob("*.tmpl"):
                shutil.copy(template, TEMPLATES)


def check_isolation():
    """Raise Unavailable unless daemons can run here, as nobody, in namespaces of their own."""
    if os.geteuid() != 0:
        raise Unavailable("making namespaces and running daemons as nobody needs root")
    _run("unshare", "--pid", "--fork", "--net", "--mount-proc", "ip", "link", "set", "lo", "up")
    if any(not folder.stat().st_mode & 0o001 for folder in (CACHE, *CACHE.parents)):
        raise Unavailable(f"user nobody cannot reach {CACHE}; set LIVE_CACHE to a folder that it can")


def _lacking_host_packages():
    lacking = [package for tool, package in HOST_TOOLS.items() if not shutil.which(tool)]
    return lacking if FAKETIME.exists() else [*lacking, "libfaketime"]


def _has_templates():
    return all((TEMPLATES / name).exists() for name in ("default.tmpl", "email.tmpl"))


def _unpack(release):
    print(f"Unpacking {', '.join(release.packages)} of Debian {release.suite} into {release.folder}", file=sys.stderr)
    shutil.rmtree(release.folder, ignore_errors=True)
    root = release.folder / "root"
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=release.folder) as scratch:
        for package in _download(release, Path(scratch)):
            _run("dpkg-deb", "-x", package, root)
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


def _download(release, scratch):
    """Use the host's apt with a private, empty state, so that the host's own packages stay as they are."""
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "archives/partial").mkdir(parents=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (scratch / "sources.list").write_text(f"deb [signed-by={keyring}] {_mirror()} {release.suite} main\n")
    private = [
        f"-oDir::Etc::SourceList={scratch}/sources.list",
        "-oDir::Etc::SourceParts=/dev/null",
        f"-oDir::State::Lists={scratch}/lists",
        "-oDir::State::status=/dev/null",
        f"-oDir::Cache={scratch}",
    ]
    _apt(*private, "update", "--error-on=any")
    _apt(*private, "install", "--download-only", *release.packages)
    return sorted(scratch.glob("archives/*.deb"))


def _mirror():
    sources = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian").split()
    if not sources:
        raise Unavailable("apt has no source for Debian's main archive")
    return sources[0]


def _is_dynamic(program):
    return subprocess.run(["patchelf", "--print-interpreter", program], capture_output=True).returncode == 0


def _apt(*arguments, check=True):
    options = ["-qy", "--no-install-recommends", "-oAcquire::Retries=3", "-oDPkg::Lock::Timeout=300"]
    _run("apt-get", *options, *arguments, check=check, DEBIAN_FRONTEND="noninteractive")


def _run(*command, check=True, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if check and done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()[-600:]}")
    return done.stdout


def main():
    """Succeeds without the programs too, so that the other tests still run; except in CI."""
    try:
        install()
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
