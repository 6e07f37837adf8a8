"""Makes vectors from pictures or text. Only this module needs the `embed` extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from warmer.errors import quoted
from warmer_server.cli.files.progress import progress
from warmer_server.cli.files.table import FileError

_BATCH = 16
# Pillow knows more, but some of the others are opened by running another program.
_PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM")


def embed_texts(texts: Sequence[str], model_name: str) -> NDArray[np.float32]:
    with _loading(model_name):
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(model_name)
        model.encode("A model of another kind fails here, before the long work.")
    parts = []
    with progress("Embedding", len(texts)) as report:
        # The model sorts each part by length, so that its batches need little padding.
        for start in range(0, len(texts), 16 * _BATCH):
            parts.append(model.encode(texts[start : start + 16 * _BATCH]))
            report(start + len(parts[-1]))
    return np.concatenate(parts, dtype=np.float32)


def embed_pictures(
    paths: Sequence[Path], model_name: str, unreadable: Callable[[int, str], None]
) -> NDArray[np.float32]:
    """The vectors of the pictures that can be read. `unreadable` is told of each other, and why."""
    with _loading(model_name):
        embed = _picture_model(model_name)
    parts = []
    with progress("Embedding", len(paths)) as report:
        for start in range(0, len(paths), _BATCH):
            pictures = []
            for row, path in enumerate(paths[start : start + _BATCH], start):
                try:
                    pictures.append(_open_picture(path))
                except Exception as error:  # Decoders raise many kinds on a damaged file.
                    unreadable(row, _cause(error))
            if pictures:
                parts.append(embed(pictures))
            report(start + _BATCH)
    if not parts:
        raise FileError("none of the pictures can be read")
    return np.concatenate(parts)


@contextmanager
def _loading(model_name: str) -> Iterator[None]:
    try:
        import PIL  # noqa: F401
        import sentence_transformers  # noqa: F401
        from transformers.utils import logging
    except ModuleNotFoundError:
        raise click.ClickException(
            "making vectors needs the embed extra. In a clone of Warmer, run this command with "
            '`uv run --extra embed`, or install it with `pip install ".[embed]"`'
        ) from None
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # The hub, the files and the model's own code each have theirs.
        cause = str(error).strip().partition("\n")[0]
        problem = f"the model {quoted(model_name)} cannot be used: {cause}"
        raise click.ClickException(f"{problem}\n--model names another, or a folder.") from None


def _picture_model(name: str) -> Callable[[list[Any]], NDArray[np.float32]]:
    import torch
    from PIL import Image
    from transformers import AutoModel
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    model, loaded = AutoModel.from_pretrained(
        name, trust_remote_code=False, output_loading_info=True
    )
    model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    # A classifier's checkpoint has no pooler, which would then be left with random weights.
    has_pooler = not any("pooler" in weights for weights in loaded["missing_keys"])
    # Models of both pictures and text, such as CLIP, have a method for each.
    forward = getattr(model, "get_image_features", model)

    def embed(pictures: list[Any]) -> Any:
        pixels = processor(pictures, return_tensors="pt").to(model.device, model.dtype)
        with torch.inference_mode():
            output = forward(**pixels)
        features = output.pooler_output if has_pooler else output.last_hidden_state[:, 0]
        return features.flatten(1).float().cpu().numpy()

    embed([Image.new("RGB", (224, 224))])  # A model of another kind fails before the long work.
    return embed


def _open_picture(path: Path) -> Any:
    """The picture as a browser shows it: upright, and on white where it is transparent."""
    from PIL import Image, ImageOps

    with Image.open(path, formats=_PICTURE_FORMATS) as stored:
        stored.draft(None, (512, 512))  # A large JPEG decodes several times faster this way.
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def _cause(error: Exception) -> str:
    if type(error).__name__ == "UnidentifiedImageError":
        return f"it is none of {', '.join(_PICTURE_FORMATS)}"
    return getattr(error, "strerror", None) or str(error)
