"""A window that shows pictures in real time, and reports keys."""

import os

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Pixels
from dogbench.bullet import silenced
from dogbench.settings import InputError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM becomes a polite request
import pygame


class Window:
    def __init__(self, instead: str) -> None:
        """Check that there is a display. If there is none, the error advises `instead`."""
        try:
            with silenced():
                pygame.display.init()
            found = pygame.display.get_driver() not in ("offscreen", "dummy")
        except pygame.error:
            found = False
        if not found:
            pygame.display.quit()
            raise InputError(f"a window needs a display, and there is none; {instead}")
        self._clock = pygame.time.Clock()
        self.held: set[str] = set()
        """The keys that are down, by pygame's names."""
        self.closed = False

    def show(self, picture: Pixels, title: str = "dogbench") -> list[str]:
        """Show a picture for 1/30 s, and return the keys that were pressed since the last one."""
        if self.closed:
            return []
        size = picture.shape[1], picture.shape[0]
        if pygame.display.get_caption()[:1] != (title,):
            pygame.display.set_caption(title)
        screen = pygame.display.get_surface() or pygame.display.set_mode(size)
        screen.blit(pygame.image.frombuffer(picture.tobytes(), size, "RGB"), (0, 0))
        pygame.display.flip()
        self._clock.tick(STEPS_PER_SECOND)
        pressed = []
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                pressed.append(pygame.key.name(event.key))
                self.held.add(pressed[-1])
            elif event.type == pygame.KEYUP:
                self.held.discard(pygame.key.name(event.key))
            elif event.type == pygame.QUIT:
                self.close()
                break
        return pressed

    def close(self) -> None:
        self.closed = True
        pygame.display.quit()
