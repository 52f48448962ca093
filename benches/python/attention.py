"""Prints the milliseconds of PyTorch's causal flash attention: attention.py HEADS LEN HEAD."""

import statistics
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

shape = [1, *map(int, sys.argv[1:])]
q, k, v = (torch.rand(shape, device="cuda").mul(2).sub(1).bfloat16() for _ in range(3))


def batch(launches):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    scaled_dot_product_attention(q, k, v, is_causal=True)
    start.record()
    for _ in range(launches):
        scaled_dot_product_attention(q, k, v, is_causal=True)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / launches


with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
    batch(1)
    print(statistics.median(batch(5) for _ in range(7)))
