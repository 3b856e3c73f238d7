"""Blocks of common models, written as their reference implementations spell them."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)
        return self.weight * (wide * scale).to(x.dtype)


class LlamaBlock(nn.Module):
    def __init__(self, width: int, hidden: int, heads: int, kv_heads: int, length: int) -> None:
        super().__init__()
        self.head = width // heads
        self.norm1, self.norm2 = RmsNorm(width), RmsNorm(width)
        self.q, self.o = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.k, self.v = (nn.Linear(width, kv_heads * self.head, bias=False) for _ in range(2))
        self.gate, self.up = (nn.Linear(width, hidden, bias=False) for _ in range(2))
        self.down = nn.Linear(hidden, width, bias=False)
        rates = 10000 ** -torch.linspace(0, 1, self.head // 2)
        angles = torch.outer(torch.arange(length), rates).repeat(1, 2)
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def rotate(self, x: Tensor) -> Tensor:
        half = self.head // 2
        return x * self.cos + torch.cat((-x[..., half:], x[..., :half]), -1) * self.sin

    def forward(self, x: Tensor) -> Tensor:
        h = self.norm1(x)
        q, k, v = (
            project(h).unflatten(-1, (-1, self.head)).transpose(1, 2)
            for project in (self.q, self.k, self.v)
        )
        mixed = functional.scaled_dot_product_attention(
            self.rotate(q), self.rotate(k), v, is_causal=True, enable_gqa=True
        )
        x = x + self.o(mixed.transpose(1, 2).flatten(2))
        h = self.norm2(x)
        y: Tensor = x + self.down(functional.silu(self.gate(h)) * self.up(h))
        return y


class VitBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.norm(x)).unflatten(-1, (3, self.heads, -1))
        mixed = functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4).unbind())
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        y: Tensor = x + self.mlp(x)
        return y


class ResNetBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = channels // 4
        self.layers = nn.Sequential()
        for before, after, size in (
            (channels, narrow, 1),
            (narrow, narrow, 3),
            (narrow, channels, 1),
        ):
            convolution = nn.Conv2d(before, after, size, padding=size // 2, bias=False)
            self.layers.extend((convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)))
        del self.layers[-1]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.layers(x) + x)


@dataclass(frozen=True)
class Block:
    module: Callable[[], nn.Module]
    shape: tuple[int, ...]
    activations: torch.dtype
    # With weights in f32, the step runs under autocast.
    weights: torch.dtype
    layout: torch.memory_format = torch.preserve_format


bf16, f32 = torch.bfloat16, torch.float32

# Llama 3 8B, ViT-L/16 and the first stage of ResNet-50.
BLOCKS = {
    "llama": Block(lambda: LlamaBlock(4096, 14336, 32, 8, 2048), (4, 2048, 4096), bf16, bf16),
    "vit": Block(lambda: VitBlock(1024, 16), (128, 197, 1024), f32, f32),
    "resnet": Block(lambda: ResNetBlock(256), (128, 256, 56, 56), bf16, f32, torch.channels_last),
}

# Other sizes, precisions and layouts.
OTHER_BLOCKS = {
    "llama_1b": Block(lambda: LlamaBlock(2048, 5632, 32, 4, 1024), (8, 1024, 2048), f32, f32),
    "vit_b": Block(lambda: VitBlock(768, 12), (64, 577, 768), bf16, bf16),
    "resnet_nchw": Block(lambda: ResNetBlock(1024), (256, 1024, 14, 14), bf16, f32),
    # These two are bound by the host.
    "llama_tiny": Block(lambda: LlamaBlock(512, 1536, 8, 2, 128), (2, 128, 512), bf16, bf16),
    "resnet_tiny": Block(lambda: ResNetBlock(256), (4, 256, 14, 14), bf16, f32),
}
