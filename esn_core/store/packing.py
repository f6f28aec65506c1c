"""Named arrays as bytes: an npz file without pickle, compressed with Zstandard."""

import io
from collections.abc import Mapping

import numpy as np
import zstandard

from esn_core.arrays import Array

# Relatives share most of their genes, which a window of many individuals finds.
_SEARCH = zstandard.ZstdCompressionParameters.from_level(1, window_log=23, hash_log=18)


def pack(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return zstandard.ZstdCompressor(compression_params=_SEARCH).compress(file.getbuffer())


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(zstandard.decompress(data)), allow_pickle=False))
