"""Stamps a wheel or a source archive with its commit."""

import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "exporter/htcondor_exporter"


class Stamp(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable" or Path(self.root, PACKAGE, "REVISION").exists():
            return
        self.folder = tempfile.TemporaryDirectory()
        stamp = Path(self.folder.name, "REVISION")
        stamp.write_text(runpy.run_path(f"{self.root}/{PACKAGE}/revision.py")["revision"]())
        inside = PACKAGE if self.target_name == "sdist" else "htcondor_exporter"
        build_data["force_include"][str(stamp)] = f"{inside}/REVISION"
