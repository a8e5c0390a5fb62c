"""Casts the rays in the file `directions` at the triangles in `corners`, writes `ranges`, and prints the time in ms."""

import timeit

import numpy as np
import open3d  # type: ignore[import-not-found,import-untyped,unused-ignore]

corners = np.fromfile("corners", np.float32).reshape(-1, 3)
directions = np.fromfile("directions", np.float32).reshape(-1, 3)
scene = open3d.t.geometry.RaycastingScene()
scene.add_triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))
rays = open3d.core.Tensor(np.hstack([np.zeros_like(directions), directions]))
# The first cast builds the tree.
scene.cast_rays(rays)["t_hit"].numpy().tofile("ranges")
print(1e3 * min(timeit.repeat(lambda: scene.cast_rays(rays, nthreads=1), number=1, repeat=10)))
