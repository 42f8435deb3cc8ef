"""Build a deb and an RPM. Each holds every library, and needs only the distribution's Python."""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from htcondor_exporter import __version__

NAME = "htcondor-exporter"
SUMMARY = "Health monitoring for HTCondor pools, with alert rules and dashboards"
CHECKOUT = Path(__file__).resolve().parents[2]
HOME = f"/usr/lib/{NAME}"
TOOLS = {"deb": "dpkg-deb", "rpm": "rpmbuild"}

LAUNCHER = f"""#!/bin/sh
export HTCONDOR_EXPORTER_SERVICE=/etc/{NAME}
exec {HOME}/bin/python -P -m htcondor_exporter "$@"
"""

# What both formats do around an install. The user, the state and a changed config outlive a removal.
UNITS = f"{NAME}.service '{NAME}@*.service'"
ADD_USER = f"""getent passwd {NAME} >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/{NAME} --no-create-home --shell /usr/sbin/nologin {NAME}
"""
START = f"""install -d -o {NAME} -g {NAME} /var/lib/{NAME}
{HOME}/bin/python -m compileall -qq {HOME}/lib || true
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    systemctl try-restart {UNITS} || true
fi
"""
STOP = f"""if [ -d /run/systemd/system ]; then
    systemctl stop {UNITS} || true
    systemctl disable {NAME}.service {NAME}@.service || true
fi
"""
DROP_BYTECODE = f"[ ! -d {HOME} ] || find {HOME} -name __pycache__ -prune -exec rm -r {{}} +\n"


def lay_out(root: Path, wheel: Path, python: str) -> None:
    """A virtual environment on the distribution's Python, which need not be on this host."""
    home = root / HOME.lstrip("/")
    libraries = home / f"lib/python{python}/site-packages"
    platforms = [f"--platform=manylinux{tag}_{platform.machine()}" for tag in ("_2_28", "_2_17", "2014")]
    pip(
        *("install", "--no-compile", "--only-binary=:all:", f"--python-version={python}", *platforms),
        *(f"--constraint={CHECKOUT}/constraints.txt", f"--target={libraries}", wheel),
    )
    shutil.rmtree(libraries / "bin")
    for origin in libraries.glob("*/direct_url.json"):  # a path on this host
        origin.unlink()
    write(home / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    (home / "bin").mkdir()
    (home / "bin/python").symlink_to(f"/usr/bin/python{python}")
    write(root / f"usr/bin/{NAME}", LAUNCHER, 0o755)

    unit = (CHECKOUT / f"deploy/{NAME}.service").read_text().replace(f"/opt/{NAME}/bin/", "/usr/bin/")
    write(root / f"usr/lib/systemd/system/{NAME}.service", unit)
    templated = unit.replace("config.yml", "pools/%i.yml").replace("an HTCondor pool", "the HTCondor pool %i")
    write(root / f"usr/lib/systemd/system/{NAME}@.service", templated)
    write(root / f"etc/{NAME}/config.yml", (CHECKOUT / "deploy/config.yml").read_text())
    (root / f"etc/{NAME}/pools").mkdir()

    shutil.copytree(CHECKOUT / "rules", root / f"usr/share/{NAME}/rules")
    shutil.copytree(CHECKOUT / "grafana/dashboards", root / f"usr/share/{NAME}/dashboards")
    shutil.copytree(CHECKOUT / "docs", root / f"usr/share/doc/{NAME}/docs")
    for name in ("README.md", "CHANGELOG.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, root / f"usr/share/doc/{NAME}")
    run("chmod", "-R", "u=rwX,go=rX", root)


def deb(root: Path, python: str, release: str, out: Path) -> None:
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    control = {
        "Package": NAME,
        "Version": f"{__version__}-{release}+py{python}",
        "Architecture": architecture,
        "Maintainer": f"The {NAME} contributors",
        "Depends": f"python{python}, libc6 (>= 2.28), libstdc++6, zlib1g, passwd",
        "Section": "net",
        "Priority": "optional",
        "Description": SUMMARY,
    }
    write(root / "DEBIAN/control", "".join(f"{key}: {value}\n" for key, value in control.items()))
    write(root / "DEBIAN/conffiles", f"/etc/{NAME}/config.yml\n")
    (root / "DEBIAN").chmod(0o755)
    scripts = {"postinst": ADD_USER + START, "prerm": f'if [ "$1" = remove ]; then\n{STOP}fi\n{DROP_BYTECODE}'}
    for name, script in scripts.items():
        write(root / "DEBIAN" / name, f"#!/bin/sh\nset -e\n{script}", 0o755)
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, out)


def rpm(root: Path, python: str, release: str, out: Path) -> None:
    spec = f"""
Name: {NAME}
Version: {__version__}
Release: {release}.py{python}
Summary: {SUMMARY}
License: Apache-2.0
AutoReqProv: no
Requires: /usr/bin/python{python}, glibc >= 2.28, libstdc++
Requires(pre): shadow-utils, findutils
%define _build_id_links none
%define _binary_payload w6.gzdio
%define __os_install_post %{{nil}}
%define debug_package %{{nil}}
%description
{SUMMARY}.
%install
cp -a '{root}/.' %{{buildroot}}
%pre
{ADD_USER}{DROP_BYTECODE}
%post
{START}
%preun
if [ "$1" = 0 ]; then
{STOP}{DROP_BYTECODE}fi
%files
/usr/bin/{NAME}
{HOME}
/usr/lib/systemd/system/*
/usr/share/{NAME}
%doc /usr/share/doc/{NAME}
%dir /etc/{NAME}
%dir /etc/{NAME}/pools
%config(noreplace) /etc/{NAME}/config.yml
"""
    write(file := root.with_suffix(".spec"), spec)
    macros = (f"_topdir {root}-build", f"_rpmdir {out}", "_rpmfilename %%{NVRA}.rpm", "_buildhost localhost")
    run("rpmbuild", "--quiet", "-bb", *(f"--define={macro}" for macro in macros), file)


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def pip(*words: str | Path) -> None:
    run(sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *words)


def run(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        sys.exit(f"No package is built, since this failed: {' '.join(map(str, command))}")


def main() -> None:
    pythons = ("3.11", "3.12", "3.13", "3.14")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", choices=TOOLS, help="one format")
    parser.add_argument("--deb-python", choices=pythons, default="3.11", help="the target's Python")
    parser.add_argument("--rpm-python", choices=pythons, default="3.12", help="the target's Python")
    parser.add_argument("--release", default="1", help="the package's own number")
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the folder for the packages")
    arguments = parser.parse_args()
    formats = [arguments.only] if arguments.only else list(TOOLS)
    for form in formats:
        if not shutil.which(TOOLS[form]):
            sys.exit(f"The {form} needs {TOOLS[form]}. Install it, or choose the other with FLAGS='--only FORMAT'.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pip("wheel", "--no-deps", f"--wheel-dir={scratch}", CHECKOUT)
        (wheel,) = Path(scratch).glob("*.whl")
        for form in formats:
            root, python = Path(scratch, form), vars(arguments)[f"{form}_python"]
            lay_out(root, wheel, python)
            {"deb": deb, "rpm": rpm}[form](root, python, arguments.release, arguments.out.resolve())
    print(f"The packages are in {arguments.out}.")


if __name__ == "__main__":
    main()
