"""The recurrences. Each maps batch x positions x inputs to (batch x positions x hidden, its last state)."""

import torch
from torch import Tensor, nn


class PeepholeLSTM(nn.Module):
    """The paper's LSTM (equations 8 to 13): the gates also see the previous memory, and the output has no tanh.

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
        """Return the state at each position (batch x positions x hidden), and the last state (batch x hidden)."""
        size = self.hidden_size
        hidden_weights = self.weight_hh_l0.T
        memory_weights = self.weight_ch_l0.T
        hidden = memory = inputs.new_zeros(len(inputs), size)
        states = []
        for from_input in nn.functional.linear(inputs, self.weight_ih_l0, self.bias_ih_l0).unbind(dim=1):
            gates, candidate = torch.addmm(from_input, hidden, hidden_weights).split_with_sizes([3 * size, size], dim=1)
            input_gate, forget_gate, output_gate = torch.addmm(gates, memory, memory_weights).sigmoid().chunk(3, dim=1)
            memory = torch.addcmul(forget_gate * memory, input_gate, candidate.tanh())
            hidden = output_gate * memory
            states.append(hidden)
        return torch.stack(states, dim=1), hidden


def make_cell(name: str, inputs: int, hidden: int) -> nn.Module:
    """Return the recurrent layer called "basic", "lstm" or "peephole"."""
    if name == "peephole":
        return PeepholeLSTM(inputs, hidden)
    cell_class = nn.RNN if name == "basic" else nn.LSTM
    cell = cell_class(inputs, hidden, batch_first=True)
    # torch has two biases where the equations have one.
    cell.get_parameter("bias_hh_l0").requires_grad = False
    return cell
