"""Make a virtual environment of Python 3.11, the last for which PyBullet's makers ship wheels.

python3 tools/make_venv.py .venv

Under any other Python it fetches conda-forge's 3.11 into that folder, with conda's own library.
"""

import asyncio
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

VERSION = "3.11"


def fetch_python(prefix: Path) -> None:
    """Runs in an environment that has py-rattler."""
    import rattler

    async def install() -> None:
        packages = await rattler.solve(
            ["conda-forge"], [f"python={VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)

    asyncio.run(install())


def make(folder: Path) -> None:
    python = sys.executable
    if not sys.version.startswith(f"{VERSION}."):
        print(f"PyBullet needs Python {VERSION}, so conda-forge's goes into {folder}.", flush=True)
        prefix = folder.resolve() / "conda-forge"
        with tempfile.TemporaryDirectory() as helper:
            venv.create(helper, with_pip=True)
            subprocess.run(
                [f"{helper}/bin/pip", "install", "--quiet", "py-rattler<0.31"], check=True
            )
            subprocess.run([f"{helper}/bin/python", __file__, "--fetch", prefix], check=True)
        python = str(prefix / "bin/python")
    subprocess.run([python, "-m", "venv", folder], check=True)


if __name__ == "__main__":
    try:
        (fetch_python if sys.argv[1] == "--fetch" else make)(Path(sys.argv[-1]))
    except subprocess.CalledProcessError:
        sys.exit(f"That failed. With a Python {VERSION} of your own: make PYTHON=python{VERSION}")
