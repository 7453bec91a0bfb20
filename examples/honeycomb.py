"""A random scatter settles into a honeycomb. Writes honeycomb.gif, with the energy beside it."""

import matplotlib.pyplot as plt
import numpy as np
import shapely
from PIL import Image

import cvtmesh as cm

SITES = 150
HEXAGON = 5 / (18 * np.sqrt(3))  # Sites × energy ÷ area², if every cell were a regular hexagon.

square = shapely.box(0, 0, 1, 1)
states = [cm.voronoi(square, SITES)]
result = cm.lloyd(square, states[0].sites, callback=states.append)
excess = np.array([SITES * state.energy / HEXAGON - 1 for state in states])
print(result)
print(f"{excess[-1]:.1%} above the hexagon's energy, and {result.hexagon_share:.0%} hexagons")
assert result.converged
assert 0 < excess[-1] < 0.03

figure, (cells, curve) = plt.subplots(1, 2, figsize=(7, 3.3), dpi=90, layout="constrained")
curve.semilogy(100 * excess, color="0.3")
curve.set(xlabel="round", ylabel="energy above the hexagon's (%)")
curve.set_yticks([2, 5, 10, 20, 50, 100], ["2", "5", "10", "20", "50", "100"])
(dot,) = curve.plot([], [], "o", color="tab:red")

frames = []
for shown in np.unique(np.geomspace(1, len(states), 12).round().astype(int) - 1):
    cells.clear()
    states[shown].plot(cells).set(title=f"round {shown}", xticks=[], yticks=[])
    cells.margins(0)
    dot.set_data([shown], [100 * excess[shown]])
    figure.canvas.draw()
    frames.append(Image.fromarray(np.array(figure.canvas.buffer_rgba())).convert("RGB"))

palette = frames[0].quantize(32, Image.Quantize.FASTOCTREE)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
pauses = [1000, *[350] * (len(rest) - 1), 2500]
first.save("honeycomb.gif", save_all=True, append_images=rest, duration=pauses, loop=0)
