"""A small learned map of colour space. Sharing it over the surface keeps rainbow noise out."""

import numpy as np
import torch
from torch import Tensor, nn

from impasto.perception.opponent import RGB_FROM_OPPONENT
from impasto.restyling.lattice import Lattice

_HIDDEN = 16
_NODES = 48
_CONTRAST = 4.4
"""The slope before the sigmoid at which mid-tones come out about as they went in."""


class Palette(nn.Module):
    def __init__(self, colors: Tensor, rng: np.random.Generator) -> None:
        super().__init__()
        device = colors.device
        self.center = colors.mean(dim=0)
        self.to_rgb = RGB_FROM_OPPONENT.to(device)
        self.to_opponent = _CONTRAST * RGB_FROM_OPPONENT.inverse().to(device)
        self.gain = nn.Parameter(torch.ones(3, device=device))
        self.shift = nn.Parameter(self.center.clamp(0.1, 0.9).logit())
        hidden = torch.from_numpy(rng.normal(0, 0.7, (4, _HIDDEN))).float().to(device)
        self.hidden, self.hidden_shift = (
            nn.Parameter(hidden[:3].T.contiguous()),
            nn.Parameter(hidden[3].clone()),
        )
        self.bend = nn.Parameter(torch.zeros(3, _HIDDEN, device=device))

    def forward(self, colors: Tensor) -> Tensor:
        """[N, 3], of any range, to sRGB [N, 3]."""
        # Channels first: three long rows vectorise, and many short ones do not.
        x = torch.addmm(-(self.to_opponent @ self.center)[:, None], self.to_opponent, colors.T)
        hidden = torch.addmm(self.hidden_shift[:, None], self.hidden, x).tanh()
        straight = torch.addmm(self.shift[:, None], self.to_rgb * self.gain, x)
        return torch.addmm(straight, self.bend, hidden).sigmoid().T

    def as_lattice(self, colors: Tensor, gamma: Tensor) -> Lattice:
        """Tabulated over the range of these inputs, and of every plain colour."""
        low = colors.amin(dim=0).clamp(max=0).cpu().numpy()
        high = colors.amax(dim=0).clamp(min=1).cpu().numpy()
        nodes = Lattice.nodes(low, high, (_NODES,) * 3)
        values = self(torch.from_numpy(nodes).to(colors.device).flatten(0, 2)) ** gamma
        return Lattice(low, high, values.contiguous().cpu().numpy().reshape(nodes.shape))
