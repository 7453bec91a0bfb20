"""Run the examples, and keep their pictures for the gallery: `python docs/images/draw.py`."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

HERE = Path(__file__).resolve().parent

for script in sorted((HERE.parents[1] / "examples").glob("*.py")):
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, script], cwd=folder, check=True)
        for path in Path(folder).glob(f"{script.stem}.*"):
            if path.suffix == ".png":  # A palette makes a smaller file.
                Image.open(path).convert("RGB").quantize(256).save(HERE / path.name, optimize=True)
            elif path.suffix in (".gif", ".svg"):
                shutil.copy(path, HERE)
