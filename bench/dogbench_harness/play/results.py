"""What `api.play` returns, which a notebook shows as the video."""

import base64
from collections.abc import Mapping
from pathlib import Path

_ELEMENTS = {
    ".mp4": '<video autoplay muted loop controls src="data:video/mp4;base64,{}"></video>',
    ".gif": '<img alt="The recording" src="data:image/gif;base64,{}">',
    ".webp": '<img alt="The recording" src="data:image/webp;base64,{}">',
}


class RoundsWon(dict[str, int]):
    """The rounds that each policy won."""

    def __init__(self, won: Mapping[str, int], video: Path | None) -> None:
        super().__init__(won)
        self._video = video and video.resolve()

    def _repr_html_(self) -> str | None:
        if not (self._video and self._video.exists()):
            return None
        content = base64.b64encode(self._video.read_bytes()).decode()
        return _ELEMENTS[self._video.suffix.lower()].format(content)
