"""Find the size that gives a number of triangles."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace

from cvtmesh.cvt.field import UNIT_AREA, triangles_needed
from cvtmesh.errors import CvtmeshWarning
from cvtmesh.meshing.asked import Request
from cvtmesh.meshing.plan import Plan
from cvtmesh.meshing.prescribe import settled_background
from cvtmesh.meshing.sampling import sample
from cvtmesh.meshing.sizes import Background

DEFAULT_TRIANGLES = 4000
_WORTH_COUNTING = 50_000  # Above this, the size field's own estimate is close enough.


def sized_by_count(
    plan: Plan, request: Request, divisions: Mapping[str, int], triangles: int | None
) -> Background:
    """Start from the size that the area alone suggests, and coarsen it to pay for the details."""

    def spending(on_area: float) -> Background:
        size = plan.scale * math.sqrt(plan.area / (UNIT_AREA * on_area))
        return settled_background(
            plan, replace(request, wanted=replace(request.wanted, ceiling=size)), divisions
        )

    if triangles is None:
        return spending(min(DEFAULT_TRIANGLES, request.max_triangles / 2))
    request.refuse_if_over(triangles)
    on_area = float(triangles)
    attempts: dict[float, Background] = {}
    for _ in range(8):
        background = spending(on_area)
        count = triangles_needed(background.field)
        if count < _WORTH_COUNTING:
            count = len(sample(background).mesh.triangles)
        stalled = any(abs(count / other - 1) < 0.002 for other in attempts)
        attempts[count] = background
        if stalled or abs(count / triangles - 1) < 0.015:
            break
        on_area = max(on_area + triangles - count, on_area / 4)
    count = min(attempts, key=lambda count: abs(count - triangles))
    if count > 1.25 * triangles + 50:
        warnings.warn(
            f"the outline's details and any refinements need about {count:,.0f} triangles, and not "
            f"{triangles:,.0f}; a tolerance lets the outline be redrawn with fewer",
            CvtmeshWarning,
            stacklevel=3,
        )
    return attempts[count]
