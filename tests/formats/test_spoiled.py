"""Whatever happens to a file, it is refused in one line or can be restyled."""

import numpy as np
import pytest
from formats import other_files as files
from formats.cloud_files import fill, scan

from impasto.errors import InputError

KINDS = {
    **{
        f"{kind}.pcd": lambda _, k=kind: files.pcd(k)
        for kind in ("ascii", "binary", "binary_compressed")
    },
    "a.pts": lambda _: files.text(header="300\n"),
    "a.npy": lambda _: files.npy(np.hstack([files.PLACES, files.BYTES])),
    "a.ply": lambda _: files.splat_ply(),
    "a.compressed.ply": lambda _: files.compressed_ply(),
    "a.splat": lambda _: files.splat(),
    "3.spz": lambda _: files.spz(3),
    "4.spz": lambda _: files.spz(4),
    "a.glb": lambda _: files.glb(),
    "a.obj": files.obj,
    "textured.ply": lambda folder: files.textured_ply(folder, "binary_little_endian"),
}


def spoiled(content, rng):
    yield from (content[:length] for length in rng.integers(0, len(content), 10))
    for _ in range(50):
        changed = bytearray(content)
        for offset in (len(content) * rng.random(rng.integers(1, 3)) ** 3).astype(int):
            changed[offset] = rng.choice([rng.integers(256), rng.choice(list(b"0123456789 -"))])
        yield bytes(changed)


@pytest.mark.parametrize("kind", KINDS)
def test_truncated_and_garbled_files(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("impasto.formats.meshes.source._TEXELS_ACROSS", 10)
    path, refused = tmp_path / kind, 0
    for content in spoiled(KINDS[kind](tmp_path), np.random.default_rng(0)):
        try:
            source = scan(path, content)
        except InputError as error:
            assert str(error).startswith(f"{path}: ") and len(str(error).splitlines()) == 1
            refused += 1
            continue
        source.write(tmp_path / f"b{kind}", fill(1, 0.5, 0.5))
        if source.summary.has_color:
            assert scan(tmp_path / f"b{kind}").summary.count == source.summary.count
    assert refused >= 7
