"""Steady heat flow through a pipe's wall: from a shape to an answer, with scikit-fem."""

import matplotlib.pyplot as plt
import numpy as np
import skfem
from skfem.models.poisson import laplace

import cvtmesh as cm

bore, skin = cm.Circle((0, 0), 1), cm.Circle((0, 0), 2)
wall = cm.Domain(skin - bore, boundaries={"hot": bore, "cold": skin})
mesh = cm.generate(wall, size=0.1)

basis = skfem.Basis(mesh.to_skfem(), skfem.ElementTriP1())
stiffness = laplace.assemble(basis)
given = basis.zeros()
given[basis.get_dofs("hot")] = 1
temperature = skfem.solve(*skfem.condense(stiffness, x=given, D=basis.get_dofs({"hot", "cold"})))
mesh.write("pipe.vtu", point_data={"temperature": temperature})

flow, exact = temperature @ stiffness @ temperature, 2 * np.pi / np.log(2)
print(f"heat flow {flow:.4f} on {len(mesh.triangles)} triangles; exactly {exact:.4f}")
assert abs(flow / exact - 1) < 2e-3

figure, ax = plt.subplots(figsize=(5, 4), layout="constrained")
mesh.plot(ax, temperature[mesh.triangles].mean(axis=1)).set_title("temperature")
figure.savefig("poisson.png", dpi=90)
