"""The recurrences. Each maps batch x positions x inputs to (batch x positions x hidden, its last state)."""

import torch
from torch import Tensor, nn


class PeepholeLSTM(nn.Module):
    """Equations 8 to 13: the gates also see the previous memory, and the output has no tanh.

    Parameters are named as in `torch.nn.LSTM`, and stacked as input gate, forget gate, output gate, candidate.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden_size = hidden
        self.weight_ih_l0 = nn.Parameter(torch.zeros(4 * hidden, inputs))
        self.weight_hh_l0 = nn.Parameter(torch.zeros(4 * hidden, hidden))
        self.weight_ch_l0 = nn.Parameter(torch.zeros(3 * hidden, hidden))
        self.bias_ih_l0 = nn.Parameter(torch.zeros(4 * hidden))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        size = self.hidden_size
        from_hidden, from_memory = self.weight_hh_l0.T, self.weight_ch_l0.T
        hidden = memory = inputs.new_zeros(len(inputs), size)
        states = []
        for from_input in nn.functional.linear(inputs, self.weight_ih_l0, self.bias_ih_l0).unbind(dim=1):
            gates, candidate = torch.addmm(from_input, hidden, from_hidden).split_with_sizes([3 * size, size], dim=1)
            let_in, keep, let_out = torch.addmm(gates, memory, from_memory).sigmoid().chunk(3, dim=1)
            memory = torch.addcmul(keep * memory, let_in, candidate.tanh())
            hidden = let_out * memory
            states.append(hidden)
        return torch.stack(states, dim=1), hidden


def make_cell(name: str, inputs: int, hidden: int) -> nn.Module:
    if name == "peephole":
        return PeepholeLSTM(inputs, hidden)
    cell = (nn.RNN if name == "basic" else nn.LSTM)(inputs, hidden, batch_first=True)
    cell.get_parameter("bias_hh_l0").requires_grad_(False)  # torch has two biases where the equations have one
    return cell
