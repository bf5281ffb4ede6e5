"""Factor a batch of PyTorch matrices once, and solve with the factors several times."""

import torch

import shoal

device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
a = torch.rand(10_000, 8, 8, device=device) + 8 * torch.eye(8, device=device)

factors = shoal.lu_factor(a)  # tensors on a's device, computed on PyTorch's current stream
for _ in range(3):
    b = torch.rand(10_000, 8, device=device)
    x = shoal.lu_solve(factors, b, vector=True)
    torch.testing.assert_close((a * x[:, None, :]).sum(dim=-1), b)

print(f"Solved {len(a):,} systems three times on the {'GPU' if x.is_cuda else 'CPU'}.")
