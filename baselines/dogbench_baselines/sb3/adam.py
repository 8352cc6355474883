"""torch's Adam, without its guards against `torch.compile`.

Nothing here is compiled, and the guards import the whole compiler, which is half of a job's start.
"""

from inspect import unwrap

import torch


class Adam(torch.optim.Adam):
    add_param_group = unwrap(torch.optim.Adam.add_param_group)
    state_dict = unwrap(torch.optim.Adam.state_dict)
    load_state_dict = unwrap(torch.optim.Adam.load_state_dict)
    zero_grad = unwrap(torch.optim.Adam.zero_grad)
    step = torch.no_grad()(unwrap(torch.optim.Adam.step))
