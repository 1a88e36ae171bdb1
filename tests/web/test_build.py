import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_wheel_gets_the_ui_without_node_on_path_and_unchanged_sources_are_not_built_again(pytestconfig, tmp_path):
    project, root = tmp_path / "project", pytestconfig.rootpath
    for folder in ("services", "libs/lineway"):
        shutil.copytree(root / folder, project / folder, ignore=shutil.ignore_patterns("node_modules", "ui"))
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(root / name, project)

    def wheel():
        command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
        subprocess.run(command, cwd=project, env=os.environ | {"PATH": str(tmp_path)}, check=True)
        with zipfile.ZipFile(next((project / "dist").glob("*.whl"))) as archive:
            return {name: archive.read(name) for name in archive.namelist() if name.startswith("lineway/api/ui/")}

    files = wheel()
    assert {Path(name).suffix for name in files} >= {".html", ".js", ".css"}
    assert b"@xyflow/react" in files["lineway/api/ui/licenses.md"]

    index = project / "services/lineway/api/ui/index.html"
    built_at = index.stat().st_mtime_ns
    assert wheel() == files and index.stat().st_mtime_ns == built_at

    with (project / "services/web/src/styles/base.css").open("a") as styles:
        styles.write(".added-later { color: red; }")
    assert any(b".added-later" in content for content in wheel().values())


def test_the_lock_file_names_no_registry(pytestconfig):
    assert '"resolved"' not in (pytestconfig.rootpath / "services/web/package-lock.json").read_text()
