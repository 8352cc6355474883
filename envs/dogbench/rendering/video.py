"""Encoders that turn a picture of each step into an MP4, a GIF or an animated WebP."""

import io
import itertools
from collections.abc import Callable, Iterator

import av
from PIL import Image

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Pixels


def _mp4(pictures: Iterator[Pixels]) -> bytes:
    first, content = next(pictures), io.BytesIO()
    with av.open(content, "w", "mp4") as file:
        stream = file.add_stream("libx264", STEPS_PER_SECOND)
        stream.height, stream.width, _ = first.shape
        stream.pix_fmt = "yuv420p"  # the one that every player takes
        for picture in itertools.chain([first], pictures):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    return content.getvalue()


def _gif(pictures: Iterator[Pixels]) -> bytes:
    return _animation([Image.fromarray(each).quantize(64) for each in pictures], "GIF")


def _webp(pictures: Iterator[Pixels]) -> bytes:
    """Encode every frame whole, or the ground's faint tiles would leave trails."""
    return _animation(list(map(Image.fromarray, pictures)), "WEBP", quality=50, kmin=0, kmax=1)


def _animation(frames: list[Image.Image], kind: str, **options: int) -> bytes:
    # A GIF counts in hundredths of a second, so 1/30 s is 30, 30 and 40 ms in turn.
    ends = [10 * round(100 * step / STEPS_PER_SECOND) for step in range(len(frames) + 1)]
    durations = [end - start for start, end in itertools.pairwise(ends)]
    first, *rest = frames
    content = io.BytesIO()
    first.save(
        content, kind, save_all=True, append_images=rest, duration=durations, loop=0, **options
    )
    return content.getvalue()


ENCODERS: dict[str, Callable[[Iterator[Pixels]], bytes]] = {
    ".mp4": _mp4,
    ".gif": _gif,
    ".webp": _webp,
}
