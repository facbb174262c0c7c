"""Prints figures as they come, and remembers which missed their targets."""

import math
import statistics

missed = []


def show(name, figure):
    print(f"{name:<78}{figure}", flush=True)


def judge(name, figure, target, met):
    show(name, f"{figure}  [{'met' if met else 'MISSED'}: {target}]")
    if not met:
        missed.append(name)


def percentile(samples, share):
    return sorted(samples)[math.ceil(len(samples) * share) - 1]


def milliseconds(samples):
    return f"median {statistics.median(samples) * 1000:.0f} ms, p99 {percentile(samples, 0.99) * 1000:.0f} ms"


def rates(samples):
    return f"{statistics.median(samples):,.0f} a second ({min(samples):,.0f} to {max(samples):,.0f})"
