"""Regenerate the corgi's model files from `anatomy.py`."""

from dogbench_urdf import CORGI_DIR
from dogbench_urdf.formats import generated_files

for name, text in generated_files().items():
    (CORGI_DIR / name).write_text(text, encoding="utf-8", newline="\n")
