"""The torsion constant of a square, and of a rolled I-section with its root fillets.

Prandtl's stress function gives a lower bound and Saint-Venant's warping function an upper one, so
the two together prove the answer for a section that has no closed form.
"""

import matplotlib.pyplot as plt
import numpy as np
import skfem
from skfem.models.poisson import laplace, unit_load

import cvtmesh as cm

SQUARE = 0.140577015  # For a side of 1.


def torsion_bounds(mesh):
    basis = skfem.Basis(mesh.to_skfem(), skfem.ElementTriP2())
    stiffness = laplace.assemble(basis)

    load = 2 * unit_load.assemble(basis)
    stress_function = skfem.solve(*skfem.condense(stiffness, load, D=basis.get_dofs()))

    twist = skfem.LinearForm(lambda v, w: w.x[1] * v.grad[0] - w.x[0] * v.grad[1]).assemble(basis)
    warping = skfem.solve(*skfem.condense(stiffness, twist, D=np.array([0])))
    polar_moment = skfem.Functional(lambda w: w.x[0] ** 2 + w.x[1] ** 2).assemble(basis)
    return load @ stress_function, polar_moment - twist @ warping


def i_section(depth, width, web, flange, radius):
    def quarter(sign_x, sign_y):
        """The flange's tip and the fillet under it, clockwise in the first quadrant."""
        x, y, inset = web / 2, depth / 2 - flange, radius * (1 - 0.5**0.5)
        tip = [(width / 2, depth / 2), (width / 2, y)]
        fillet = [(x + radius, y), (x + inset, y - inset), (x, y - radius)]
        a, b, start, through, end = np.array(tip + fillet) * (sign_x, sign_y)
        if sign_x == sign_y:
            return [a, b, cm.Arc(start, through, end)]
        return [cm.Arc(end, through, start), b, a]

    return cm.Outline([*quarter(1, 1), *quarter(1, -1), *quarter(-1, -1), *quarter(-1, 1)])


low, high = torsion_bounds(cm.generate(cm.Rectangle((0, 0), (1, 1)), size=0.04, order=2))
print(f"square: between {low:.7f} and {high:.7f}; the series gives {SQUARE}")
assert low < SQUARE < high < low * (1 + 1e-4)

mesh = cm.generate(i_section(30, 15, web=0.71, flange=1.07, radius=1.5), size=0.2, order=2)
low, high = torsion_bounds(mesh)
plates = (2 * 15 * 1.07**3 + (30 - 2 * 1.07) * 0.71**3) / 3
print(f"IPE 300: between {low:.4f} and {high:.4f} cm^4; three thin plates would give {plates:.1f}")
assert plates < low < high < low * (1 + 2e-4)

figure, (whole, fillet) = plt.subplots(1, 2, figsize=(8, 4), layout="constrained")
mesh.plot(whole, "region", legend=False)
mesh.plot(fillet, "region", legend=False).set(xlim=(-3, 3), ylim=(10.5, 15.3))
figure.savefig("torsion.png", dpi=90)
