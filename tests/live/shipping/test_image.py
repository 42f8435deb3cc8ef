"""Builds the Dockerfile with buildah, which needs no engine, on a base image made from Debian's packages."""

import json
import os
from pathlib import Path

CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def test_the_image_serves(run, trial, tmp_path):
    storage = ["--storage-driver", "vfs", "--root", str(tmp_path / "storage"), "--runroot", str(tmp_path / "run")]
    environment = os.environ | {"BUILDAH_ISOLATION": "chroot"}

    def buildah(*words):
        return run("buildah", *storage, *words, env=environment).strip()

    base = tmp_path / "base.tar"
    run("mmdebstrap", "--variant=apt", "--include=python3,python3-venv,ca-certificates,passwd", "bookworm", base)
    scratch = buildah("from", "scratch")
    buildah("add", scratch, base, "/")
    buildah("commit", "--rm", scratch, "base")
    # The host's trust, for a package index behind a proxy.
    trust = [f"--volume={CA_BUNDLE}:{CA_BUNDLE}:ro", f"--volume={_pip_config(tmp_path)}:/etc/pip.conf:ro"]
    buildah("build", "--pull-never", "--format=docker", "--build-arg=BASE_IMAGE=localhost/base", *trust, "-t", "image")

    config = json.loads(buildah("inspect", "--type=image", "image"))["Docker"]["config"]
    # Where no name server answers, HTCondor spends minutes looking up a host name that /etc/hosts lacks.
    inside = ["buildah", *storage, "run", "--hostname=localhost", buildah("from", "--pull-never", "image"), "--"]
    assert run(*inside, "id", "-u", env=environment).strip() not in ("", "0")
    assert f"STATE_DIRECTORY={next(iter(config['Volumes']))}" in config["Env"]
    # `buildah run` ignores the entry point and the health check, so they are run by hand.
    health_check = json.dumps([*inside, *config["Healthcheck"]["Test"][1:]])
    trial(*inside, *config["Entrypoint"], env=environment | {"HEALTH_CHECK": health_check})


def _pip_config(folder: Path):
    (folder / "pip.conf").write_text(f"[global]\ncert = {CA_BUNDLE}\n")
    return folder / "pip.conf"
