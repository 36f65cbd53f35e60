"""Arrays and a text as one safetensors file that notices damage. Nothing is unpickled."""

import json
import zlib

import numpy as np
import safetensors
import safetensors.numpy


def _checksum(text: str, arrays: dict[str, np.ndarray]) -> int:
    checksum = zlib.crc32(text.encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum


def encode(text: str, arrays: dict[str, np.ndarray]) -> bytes:
    # safetensors writes an array's buffer as it lies, so a transposed view would come back scrambled.
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    # One key, because safetensors writes several in random order and equal models must be equal files.
    return safetensors.numpy.save(arrays, {"meiyu": f"{_checksum(text, arrays)} {text}"})


def decode(content: bytes) -> tuple[str, dict[str, np.ndarray]]:
    """Raises ValueError on damage."""
    try:
        arrays = safetensors.numpy.load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        checksum, _, text = header["__metadata__"]["meiyu"].partition(" ")
    except (safetensors.SafetensorError, KeyError) as error:
        raise ValueError("not a safetensors file of ours") from error
    if int(checksum) != _checksum(text, arrays):
        raise ValueError("the checksum differs")
    return text, arrays
