"""Files on their way from the browser, and back to it."""

import io
import re
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from impasto.api.scenes import needs_reconstruction
from impasto.errors import InputError

MOST_BYTES = 1 << 30
"""In either direction, since a transfer is held in memory."""


class Files:
    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="impasto-studio-")

    def close(self) -> None:
        self._scratch.cleanup()

    def keep(self, name: str, content: bytes) -> Path:
        """Alone in a new folder, so that neither its name nor its references reach other files."""
        name = re.split(r"[/\\:]", name)[-1]
        name = "".join(c for c in name if c.isprintable()).encode()[-200:].decode(errors="ignore")
        path = Path(tempfile.mkdtemp(dir=self._scratch.name), name if name.strip(". ") else "file")
        path.write_bytes(content)
        if needs_reconstruction(path):  # A playlist can pass for a video, and name other files.
            raise InputError(f"{path}: videos cannot be uploaded. Start the studio on it instead.")
        return path

    def fetch(self, name: str, write: Callable[[Path], object]) -> tuple[str, bytes]:
        """What `write` makes of a path with this name: the file, or with its side files a zip."""
        with tempfile.TemporaryDirectory(dir=self._scratch.name) as folder:
            write(Path(folder, name))
            paths = sorted(Path(folder).iterdir())
            if sum(path.stat().st_size for path in paths) > MOST_BYTES:
                raise InputError(f"{name}: is too large to download. Use the command line shown.")
            if len(paths) == 1:
                return name, paths[0].read_bytes()
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                for path in paths:
                    archive.write(path, path.name)
        return f"{Path(name).stem}.zip", packed.getvalue()

    def unplaced(self, message: str) -> str:
        """With its files under their own names."""
        return re.sub(re.escape(self._scratch.name) + r"[/\\]\w+[/\\]", "", message)
