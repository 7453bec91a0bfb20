"""k-means is Lloyd's iteration on point masses. Writes kmeans.png."""

import matplotlib.pyplot as plt
import numpy as np

import cvtmesh as cm

rng = np.random.default_rng(0)
turns = np.linspace(0, 3 * np.pi, 9)
centres = (3 + turns[:, None]) * np.c_[np.cos(turns), np.sin(turns)]
points = rng.normal(np.repeat(centres, 500, axis=0), 0.8)

result = cm.lloyd(cm.PointMasses(points), 9, restarts=5)
print(result)
print("points in each cluster:", np.bincount(result.labels))
misses = np.linalg.norm(centres[:, None] - result.sites, axis=2).min(axis=1)
assert misses.max() < 0.2

figure, ax = plt.subplots(figsize=(4.5, 3.8), layout="constrained")
result.plot(ax)
figure.savefig("kmeans.png", dpi=100)
