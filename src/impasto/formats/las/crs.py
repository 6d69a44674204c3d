"""The name of a LAS file's coordinate reference system, for people to read."""

import re

import numpy as np

from impasto.formats.las.container import Container

_USER = b"LASF_Projection"
_WKT, _GEO_KEYS, _GEO_TEXT = 2112, 34735, 34737
_PROJECTED, _GEOGRAPHIC, _USER_DEFINED = 3072, 2048, 32767


def crs_name(container: Container) -> str | None:
    if name := re.search(rb'\[\s*"([^"]+)"', container.data(_USER, _WKT) or b""):
        return _one_line(name[1])
    directory = container.data(_USER, _GEO_KEYS) or b""
    entries = np.frombuffer(directory, "<u2", len(directory) // 8 * 4).reshape(-1, 4)[1:]
    codes = {key: value for key, location, _, value in entries.tolist() if location == 0}
    code = codes.get(_PROJECTED, codes.get(_GEOGRAPHIC, 0))
    if 0 < code < _USER_DEFINED:
        return f"EPSG:{code}"
    citation = re.split(rb"[|\0]", container.data(_USER, _GEO_TEXT) or b"")[0]
    return _one_line(citation) or None


def _one_line(text: bytes) -> str:
    return " ".join(text.decode("utf-8", errors="replace").split())
