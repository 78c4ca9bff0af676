import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    def run(*arguments):
        environment = {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path)}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True
        ).stdout

    units = Path(run("-c", "from cortexd.disk import shipped; print(shipped('systemd'), end='')"))
    assert units.is_relative_to(tmp_path)
    assert len(list(units.rglob("cortexd.service"))) == 2
    page = Path("cortexd/api/static")
    assert {file.name for file in (tmp_path / "site" / page).iterdir()} == {f.name for f in (ROOT / page).iterdir()}
    assert "Datenbankmigration" in run("-m", "cortexd", "demo").partition("# Context Briefing")[2]
