"""The Lloyd–Max quantiser: the four levels that best stand for a Gaussian. Writes quantiser.png."""

import matplotlib.pyplot as plt
import numpy as np

import cvtmesh as cm


def gaussian(x):
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


result = cm.lloyd(cm.Interval(-10, 10), 4, density=gaussian)
print("levels", result.sites.round(4))
print("thresholds", result.cells[1:, 0].round(4))
print(f"mean square error {result.energy:.4f}")
assert np.allclose(result.sites, [-1.510, -0.4528, 0.4528, 1.510], atol=5e-4)
assert abs(result.energy - 0.1175) < 5e-5

figure, ax = plt.subplots(figsize=(6, 2.6), layout="constrained")
for level, ends in zip(result.sites, result.cells, strict=True):
    x = np.linspace(*np.clip(ends, -3.5, 3.5))
    ax.fill_between(x, gaussian(x), alpha=0.5)
    ax.vlines(level, 0, gaussian(level), color="black")
ax.set(xticks=result.sites.round(4), xlim=(-3.5, 3.5), ylim=(0, None), ylabel="density")
figure.savefig("quantiser.png", dpi=100)
