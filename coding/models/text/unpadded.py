"""Running the layers of a BERT-like encoder without padding, so that a batch may mix long and short texts for free."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_BERT_LIKE = ("bert", "roberta", "xlm-roberta")


def is_bert_like(network: Any) -> bool:
    """Return whether `run_layers` can run this network's layers."""
    config = network.config
    has_absolute_positions = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in _BERT_LIKE and has_absolute_positions and not getattr(config, "is_decoder", False)


def run_layers(layers: Sequence[Any], states: Tensor, mask: Tensor) -> Tensor:
    """Return the states after these layers. They are tokens x width: a row for each True in `mask`, in order.

    `mask` is windows x positions. Only attention tells the windows apart. It takes neighbours of one length together.
    """
    lengths, counts = mask.sum(dim=1).unique_consecutive(return_counts=True)
    shapes = list(zip(counts.tolist(), lengths.tolist(), strict=True))
    for layer in layers:
        attended = _attend(layer.attention.self, states, shapes)
        states = layer.attention.output(attended.to(states.dtype), states)
        states = layer.output(layer.intermediate(states), states)
    return states


def _attend(attention: Any, states: Tensor, shapes: Sequence[tuple[int, int]]) -> Tensor:
    """Return tokens x width. `shapes` has the number of windows and their length, for each run of equally long ones."""
    sizes = [count * length for count, length in shapes]
    projections = [each(states).float().split(sizes) for each in (attention.query, attention.key, attention.value)]
    attended = []
    with torch.autocast(states.device.type, enabled=False):
        for shape, *parts in zip(shapes, *projections, strict=True):
            query, key, value = (part.view(*shape, attention.num_attention_heads, -1).transpose(1, 2) for part in parts)
            attended.append(scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(0, 1).flatten(1))
    return torch.cat(attended)


def pad(states: Tensor, mask: Tensor) -> Tensor:
    """Return windows x positions x width, with zeros where `mask` is False."""
    if len(states) < mask.numel():
        states = states.new_zeros(mask.numel(), states.shape[1]).index_copy(0, mask.flatten().nonzero()[:, 0], states)
    return states.view(*mask.shape, -1)
