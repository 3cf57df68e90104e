"""SAM 2 (Ravi et al. 2024): transformers' layers, arranged to take any input size and to do less work."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ellipselex.models.networks.checkpoints import pretrained


class _EncoderPart(nn.Module):
    """One of the image encoder's four parts. So the early blocks can run on bands, and few weights are held at once."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.model = pretrained("Sam2Model", file.parent)
        for block in self.backbone.blocks:
            block.attn = _Attention(block.attn)
        self.ends = [end + 1 for end in self.backbone.stage_ends]

    @property
    def backbone(self) -> Any:
        return self.model.vision_encoder.backbone

    def through(self, start: int, stop: int, cells: Tensor) -> Tensor:
        for block in self.backbone.blocks[start:stop]:
            cells = block(cells)
        return cells

    def lateral(self, stage: int) -> Any:
        return self.model.vision_encoder.neck.convs[-1 - stage]


class SamPatches(_EncoderPart):
    """From pixels (1, 3, H, W) to cells (1, H / 4, W / 4, C) that know their places."""

    example, free_axes = (torch.zeros(1, 3, 160, 224),), ((2, 3),)

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        cells, window = self.backbone.patch_embed(pixels), self.backbone.pos_embed_window
        height, width, side = cells.shape[1], cells.shape[2], window.shape[-1]
        places = functional.interpolate(self.backbone.pos_embed, (height, width), mode="bicubic")
        return (cells + (places + window.repeat(1, 1, height // side, width // side)).movedim(1, -1),)


class SamEarly(_EncoderPart):
    """From a band of cells to its middle and fine features (h, w, C), and its tokens. It attends within windows."""

    free_axes = ((1, 2),)

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.example = (torch.zeros(1, 24, 56, self.backbone.blocks[0].dim),)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.through(0, self.ends[0], cells)
        middle = self.through(self.ends[0], self.ends[1], fine)
        return (
            _pointwise(middle[0], self.lateral(1), self.model.mask_decoder.conv_s1),
            _pointwise(fine[0], self.lateral(0), self.model.mask_decoder.conv_s0),
            self.through(self.ends[1], self.ends[1] + 1, middle)[0],
        )


class SamThirdStage(_EncoderPart):
    """From all the tokens (h, w, C) to those at the end of the third stage, which attends across the image."""

    free_axes = ((0, 1),)

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.example = (torch.zeros(10, 18, self.backbone.blocks[self.ends[1]].dim_out),)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (self.through(self.ends[1] + 1, self.ends[2], tokens[None])[0],)


class SamFourthStage(SamThirdStage):
    """From the third stage's tokens to the coarse features."""

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        top = _pointwise(self.through(self.ends[2], self.ends[3], tokens[None])[0], self.lateral(3))
        top = top.repeat_interleave(2, dim=0).repeat_interleave(2, dim=1)
        return (_pointwise(tokens, self.lateral(2)) + top + self.model.no_memory_embedding,)


class SamDecoder(nn.Module):
    """From a batch of prompts, each with its own window of features, to four masks and their scores for each."""

    free_axes = (*[(0, 1, 2)] * 4, (0, 1), (0, 1))

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.model = pretrained("Sam2Model", file.parent)
        width = self.model.mask_decoder.iou_token.embedding_dim
        windows = (torch.zeros(2, 5 * zoom, 7 * zoom, width // fewer) for zoom, fewer in ((1, 1), (2, 4), (4, 8)))
        self.example = (*windows, torch.zeros(2, 5, 7, 2), torch.zeros(2, 3, 2), torch.zeros(2, 3, dtype=torch.int64))

    def forward(
        self, coarse: Tensor, middle: Tensor, fine: Tensor, places: Tensor, marks: Tensor, roles: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`places` of the coarse cells and `marks` are (x, y) from 0 to 1. A mark whose role is 0 is padding."""
        encoder, decoder = self.model.prompt_encoder, self.model.mask_decoder
        meanings = torch.cat([encoder.not_a_point_embed.weight, encoder.point_embed.weight])
        prompts = functional.embedding(roles, meanings) + encoder.shared_embedding(marks) * (roles != 0)[..., None]
        outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
        tokens, image = decoder.transformer(
            torch.cat([outputs.expand(roles.shape[0], -1, -1), prompts], 1)[:, None],
            (coarse + encoder.no_mask_embed.weight).movedim(-1, 1),
            self.model.shared_image_embedding(places).movedim(-1, 1),
            None,
        )
        image = _doubled(image.reshape(coarse.shape), decoder.upscale_conv1) + middle
        norm = decoder.upscale_layer_norm
        image = functional.gelu(functional.layer_norm(image, norm.normalized_shape, norm.weight, norm.bias, norm.eps))
        image = functional.gelu(_doubled(image, decoder.upscale_conv2) + fine)
        readers = torch.stack([mlp(tokens[:, 0, 2 + i]) for i, mlp in enumerate(decoder.output_hypernetworks_mlps)], 1)
        logits = (readers @ image.flatten(1, 2).transpose(1, 2)).unflatten(-1, image.shape[1:3])
        return logits, decoder.iou_prediction_head(tokens[:, 0, 1])


class _Attention(nn.Module):
    """The stock block's attention, without the full attention matrix that it builds and then never uses."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.qkv, self.proj = stock.qkv, stock.proj
        self.heads, self.query_stride = stock.num_attention_heads, stock.query_stride

    def forward(self, hidden_states: Tensor, **_: object) -> Tensor:
        width = self.proj.in_features
        query, key, value = self.qkv(hidden_states).split(width, dim=-1)
        if self.query_stride:
            query = functional.max_pool2d(query.permute(0, 3, 1, 2), self.query_stride).permute(0, 2, 3, 1)
        heads = query.shape[0], -1, self.heads, width // self.heads
        attended = functional.scaled_dot_product_attention(
            *(x.reshape(heads).transpose(1, 2) for x in (query, key, value))
        )
        return self.proj(attended.transpose(1, 2).reshape(*query.shape[:3], width))


def _pointwise(features: Tensor, *convolutions: Any) -> Tensor:
    """1 x 1 convolutions of (H, W, C), multiplied out first so that the wide map between them is never made."""
    weight, bias = convolutions[0].weight.flatten(1), convolutions[0].bias
    for later in convolutions[1:]:
        weight, bias = later.weight.flatten(1) @ weight, later.weight.flatten(1) @ bias + later.bias
    return functional.linear(features, weight, bias)


def _doubled(image: Tensor, convolution: Any) -> Tensor:
    """A 2 x 2 transposed convolution of (B, H, W, C) as one matrix product, which is much faster on small maps."""
    (batch, height, width, _), channels = image.shape, convolution.out_channels
    blocks = (image @ convolution.weight.permute(0, 2, 3, 1).flatten(1)).view(batch, height, width, 2, 2, channels)
    return blocks.transpose(2, 3).reshape(batch, 2 * height, 2 * width, channels) + convolution.bias
