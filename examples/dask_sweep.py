"""Mesh a family of designs on a Dask cluster, where a bad design costs only its own result.

Domains, meshes, reports and errors all pickle, so workers can send any of them back. For more than
one machine, give `Client` your scheduler's address. Needs `pip install distributed`.
"""

import matplotlib.pyplot as plt
import numpy as np
import shapely
from distributed import Client, LocalCluster

import cvtmesh as cm


def mesh_web(waist: float) -> cm.Mesh:
    """A web that narrows to `waist` at its middle. Below zero, its sides cross."""
    left, right = -waist / 2, waist / 2
    outline = shapely.Polygon([(-1, 0), (1, 0), (right, 1), (1, 2), (-1, 2), (left, 1)])
    return cm.generate(outline, size=0.08)


def main() -> None:
    waists = [1.6, 1.2, 0.8, -0.4, 0.4, 0.2]
    meshed, refused = {}, {}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        for waist, future in zip(waists, client.map(mesh_web, waists), strict=True):
            try:
                mesh = future.result()
            except cm.GeometryError as error:
                print(f"waist {waist}: refused: {error}")
                refused[waist] = error.location
                continue
            worst = mesh.quality().shape.min()
            print(f"waist {waist}: {len(mesh.triangles)} triangles, worst shape {worst:.2f}")
            mesh.write(f"web_{waist}.vtu")
            meshed[waist] = mesh

    assert list(refused) == [-0.4]
    assert refused[-0.4] is not None
    assert all(np.isclose(web.quality().area.sum(), 2 + waist) for waist, web in meshed.items())
    assert np.array_equal(mesh.points, mesh_web(waists[-1]).points)  # A worker's mesh is our own.

    figure, axes = plt.subplots(1, len(meshed), figsize=(9, 2.1), layout="constrained")
    for ax, (waist, mesh) in zip(axes, meshed.items(), strict=True):
        mesh.plot(ax, "region", legend=False).set(title=f"waist {waist}", xticks=[], yticks=[])
    figure.savefig("dask_sweep.png", dpi=90)


if __name__ == "__main__":
    main()
