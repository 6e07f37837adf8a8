"""Makes the large catalogs from Fashion-MNIST's pixels (Xiao, Rasul and Vollgraf; MIT).

python -m tests.bench.pixels FOLDER

It reads the images from Debian's dataset-fashion-mnist, and writes pixels-70k.npz (70,000 × 64)
and pixels-1m.npz (1,048,576 × 128, from 15 small shifts of each image), both under PCA.
pixels-100k.npz has every tenth of the million.
"""

import argparse
import gzip
import itertools
from pathlib import Path

import numpy as np

SHIFTS = list(itertools.product((-1, 0, 1), (-2, -1, 0, 1, 2)))
MILLION = 1 << 20


def read_images(folder):
    names = ("train-images-idx3-ubyte.gz", "t10k-images-idx3-ubyte.gz")
    pixels = b"".join(gzip.decompress((folder / name).read_bytes())[16:] for name in names)
    return np.frombuffer(pixels, np.uint8).reshape(-1, 28, 28)


def shifted(images, down, right):
    framed = np.pad(images, ((0, 0), (2, 2), (2, 2)))
    moved = framed[:, 2 - down : 30 - down, 2 - right : 30 - right]
    return moved.reshape(len(images), -1) / np.float32(255)


def principal_components(images, shifts, dimensions):
    sample = np.concatenate([shifted(images[:: len(shifts)], *shift) for shift in shifts])
    mean = sample.mean(axis=0)
    sample -= mean
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :dimensions].copy()
    return np.concatenate([(shifted(images, *shift) - mean) @ axes for shift in shifts])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=Path, default="/usr/share/datasets/fashion-mnist")
    options = parser.parse_args()

    images = read_images(options.images)
    plain = principal_components(images, [(0, 0)], 64)
    million = principal_components(images, SHIFTS, 128)[:MILLION]
    for name, vectors in ("70k", plain), ("100k", million[::10]), ("1m", million):
        np.savez(options.folder / f"pixels-{name}", ids=np.arange(len(vectors)), vectors=vectors)


if __name__ == "__main__":
    main()
