"""The trained policies that come with the package."""

from pathlib import Path

from dogbench.storage import CARD


def shipped_policies() -> dict[str, Path]:
    cards = sorted(Path(__file__).with_name("policies").glob(f"*/{CARD}"))
    return {card.parent.name: card.parent for card in cards}
