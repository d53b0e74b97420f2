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

    `mask` is windows x positions. Only attention needs the windows side by side, and it takes little of the time.
    """
    places = mask.flatten().nonzero()[:, 0]
    for layer in layers:
        attention = layer.attention.self
        projections = [projection(states) for projection in (attention.query, attention.key, attention.value)]
        with torch.autocast(states.device.type, enabled=False):
            heads = [
                pad(projection.float(), mask, places).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
                for projection in projections
            ]
            attended = scaled_dot_product_attention(heads[0], heads[1], heads[2], mask[:, None, None])
        states = layer.attention.output(attended.transpose(1, 2).flatten(2)[mask].to(states.dtype), states)
        states = layer.output(layer.intermediate(states), states)
    return states


def pad(states: Tensor, mask: Tensor, places: Tensor | None = None) -> Tensor:
    """Return windows x positions x width, with zeros where `mask` is False. `places` are where it is True, if known."""
    if len(states) < mask.numel():
        places = mask.flatten().nonzero()[:, 0] if places is None else places
        states = states.new_zeros(mask.numel(), states.shape[1]).index_copy(0, places, states)
    return states.view(*mask.shape, -1)
