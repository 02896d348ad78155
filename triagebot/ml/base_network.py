"""What every network that is built from torch's layers derives from."""

import torch
from torch import nn


class BaseNetwork(nn.Module):
    """Sets torch up for a network that has to run in the service's sandbox."""

    def __init__(self) -> None:
        super().__init__()
        # mkldnn generates machine code as it runs, which the unit's MemoryDenyWriteExecute forbids.
        # It stays off for the whole process, so that backward passes go without it too.
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
