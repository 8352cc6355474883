"""The encoders of each `network` setting, and the arguments that make SB3 use them."""

from typing import Any

import torch
from gymnasium import Space, spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe
from dogbench_baselines.sb3.adam import Adam
from dogbench_baselines.training.privileged import COLUMNS

_CHUNK = 512
"""The most images whose activations are kept at once. The paper's 4096 would take gigabytes."""


def cpu_has_bf16() -> bool:
    """Whether the processor has bf16 instructions. Emulating them is slower than using fp32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _mlp(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())


def _nature_cnn() -> tuple[list[nn.Module], int]:
    """Return the convolutions of the paper's Appendix B, and the size of their output."""
    layers: list[nn.Module] = []
    for shape in ((3, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1)):
        layers += [nn.Conv2d(*shape), nn.LeakyReLU(inplace=True)]
    return layers, 64 * 7 * 7


def _patches(rows: int) -> list[nn.Module]:
    """Return layers that encode 4×4 patches, and pool `rows` rows. Steering needs every column."""
    return [nn.Conv2d(3, 16, 4, 4), nn.MaxPool2d((rows, 1)), nn.LeakyReLU()]


class ImageEncoder(nn.Module):
    """A network from 84×84 images to `width` features."""

    background: Tensor
    is_symmetric = False
    """Whether flipping a picture mirrors its features, which needs a symmetric background."""

    def __init__(self, layers: list[nn.Module], width: int, paper: bool = False) -> None:
        super().__init__()
        self.layers, self.width = nn.Sequential(*layers), width
        self.subtracts_background = not paper
        self.register_buffer("background", torch.zeros(3, 84, 84))
        self._scale = 1 / 255 if paper else 1 / 32
        self._bf16 = cpu_has_bf16()

    def forward(self, images: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # in fp32, and for a batch of any size
            exported: Tensor = self.layers((images - self.background) * self._scale)
            return exported
        if len(images) <= _CHUNK:
            return self._encode(images)
        chunks = images.split(_CHUNK)
        return torch.cat([checkpoint(self._encode, c, use_reentrant=False) for c in chunks])

    def _encode(self, images: Tensor) -> Tensor:
        in_bf16 = self._bf16 and images.is_cpu
        kind = torch.bfloat16 if in_bf16 else torch.float32  # either holds 0 to 255 exactly
        # One layout whatever the source, because a convolution's rounding depends on it.
        inputs = images.to(kind, copy=True, memory_format=torch.contiguous_format)
        inputs.sub_(self.background.to(kind)).mul_(self._scale)
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            features: Tensor = self.layers(inputs)
        return features.float()


class Locator(ImageEncoder):
    """An image encoder with two features: whether a box is in view, and how far to the left."""

    def __init__(self) -> None:
        column_scores = [*_patches(COLUMNS), nn.Conv2d(16, 1, 1), nn.Flatten()]
        super().__init__(column_scores, 2)
        self._in_view = [[2.0, left] for left in torch.linspace(2, -2, COLUMNS).tolist()]

    def box_logits(self, images: Tensor) -> Tensor:
        """Return the logits that the box is in each column, and then that it is in none."""
        return nn.functional.pad(super().forward(images), (0, 1))

    def forward(self, images: Tensor) -> Tensor:
        shares = self.box_logits(images).softmax(dim=1)
        # A symmetric policy could choose no side to search on, so an unseen box counts as left.
        unseen = [0.0, 2.0 if self.is_symmetric else 0.0]
        return shares @ shares.new_tensor([*self._in_view, unseen])


def _image_encoder(network: str, width: int) -> ImageEncoder:
    if network == "locator":
        return Locator()
    if network == "paper":
        layers, size = _nature_cnn()
    else:  # in three bands
        layers, size = _patches(COLUMNS // 3), 16 * 3 * COLUMNS
    layers += [nn.Flatten(), nn.Linear(size, width), nn.LeakyReLU()]
    return ImageEncoder(layers, width, paper=network == "paper")


class Encoder(BaseFeaturesExtractor):
    """A features extractor for an image, a vector or both."""

    def __init__(self, observation_space: Space[Any], network: str, width: int) -> None:
        (image, vector), paper = _parts(observation_space), network == "paper"
        image_encoder = None if image is None else _image_encoder(network, width)
        size = 0 if vector is None else width if paper else vector.shape[0]
        super().__init__(observation_space, size + (image_encoder.width if image_encoder else 0))
        self.eye = image_encoder  # the stored weights have this name
        self.vector: nn.Module | None = None
        if vector is not None:
            self.vector = _mlp(vector.shape[0], width) if paper else nn.Identity()

    def forward(self, observation: Any) -> Tensor:
        pairs = zip((self.eye, self.vector), _parts(observation), strict=True)
        return torch.cat([encode(part) for encode, part in pairs if encode is not None], dim=1)


def _parts(observation: Any) -> tuple[Any, Any]:
    """Split a space or a batch into its image and its vector, with None for an absent one."""
    if isinstance(observation, dict | spaces.Dict):
        return observation["image"], observation.get("body")
    return (observation, None) if len(observation.shape) >= 3 else (None, observation)


def learn_background(network: nn.Module, observations: Any) -> None:
    """Give each image encoder the median image to subtract, so that a distant box stands out."""
    images, _ = _parts(observations)
    for encoder in network.modules():
        if isinstance(encoder, ImageEncoder) and encoder.subtracts_background:
            seen = torch.as_tensor(images)
            seen = torch.cat([seen, seen.flip(-1)]) if encoder.is_symmetric else seen
            encoder.background.copy_(seen.median(dim=0).values)


def policy_arguments(recipe: Recipe, camera: bool, off_policy: bool) -> dict[str, Any]:
    """Return the `policy_kwargs` of a recipe. With `hidden=0`, every size is left to SB3."""
    arguments: dict[str, Any] = {"net_arch": [recipe.hidden] * 2} if recipe.hidden else {}
    if not off_policy:
        arguments["log_std_init"] = recipe.log_std
    if recipe.network == "sb3":
        return arguments
    adam: dict[str, Any] = {"fused": True} if off_policy else {"eps": 1e-5, "fused": True}
    if recipe.algo == "crossq":  # its own default, which any other argument would drop
        adam["betas"] = (0.5, 0.999)
    arguments |= {"activation_fn": nn.SiLU, "optimizer_kwargs": adam}
    if recipe.algo in ALGORITHMS:  # another may have an optimiser of its own, as A2C has
        arguments["optimizer_class"] = Adam
    if recipe.is_privileged:
        arguments["privileged_critic"] = recipe.privileged_critic
    paper = recipe.network == "paper"
    if paper:
        arguments["net_arch"] = []  # Appendix B: the two heads read the encoder directly
    if paper or camera:
        arguments |= {
            "features_extractor_class": Encoder,
            "features_extractor_kwargs": {"network": recipe.network, "width": recipe.hidden},
            "normalize_images": False,
        }
    return arguments
