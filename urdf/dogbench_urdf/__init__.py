"""The paths of the corgi's model files. This package needs only the standard library."""

from pathlib import Path

CORGI_DIR = Path(__file__).resolve().parent / "corgi"
CORGI_URDF = CORGI_DIR / "corgi.urdf"
CORGI_MJCF = CORGI_DIR / "corgi.xml"
CORGI_BODY = CORGI_DIR / "body.toml"


def export(folder: str | Path) -> list[Path]:
    """Copy the stand-alone model into `folder`, never over a file with other contents."""
    sources = filter(Path.is_file, sorted(CORGI_DIR.iterdir()))  # pip adds a __pycache__
    files = {Path(folder, file.name): file.read_bytes() for file in sources}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise FileExistsError(f"{path} exists with other contents; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return list(files)
