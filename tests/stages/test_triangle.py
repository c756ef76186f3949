"""The pixels of examples/triangle, against its shaders' arithmetic done here."""

import os
import subprocess

from support import BUILD_DIR

SIZE = 64
# The corners are red, green and blue. The view turns (x, y) into (-y, x), and the shift follows.
CORNERS = [(-y + 0.125, x) for x, y in [(0, -0.75), (0.75, 0.75), (-0.75, 0.75)]]
LIGHT = [0.5 * first + 0.25 * second for first, second in zip((1, 1, 1), (2, 1, 0))]
EXPOSURE, GLOW = 0.75, 0.125


def area(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])


def weights(column, row):
    point = ((column + 0.5) / SIZE * 2 - 1, (row + 0.5) / SIZE * 2 - 1)
    return [area(point, CORNERS[i - 2], CORNERS[i - 1]) / area(*CORNERS) for i in range(3)]


def test_the_triangle_has_the_right_pixels_and_the_validation_layer_is_silent(tmp_path):
    environment = {**os.environ, "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
    command = [BUILD_DIR / "bin" / "spvgen_triangle", tmp_path / "picture.ppm"]
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    assert "Validation" not in result.stdout + result.stderr

    header = b"P6\n64 64\n255\n"
    picture = (tmp_path / "picture.ppm").read_bytes()
    assert picture.startswith(header) and len(picture) == len(header) + 3 * SIZE * SIZE
    lit = 0
    for index in range(SIZE * SIZE):
        pixel = picture[len(header) + 3 * index:][:3]
        shade = weights(index % SIZE, index // SIZE)
        assert abs(min(shade)) > 1e-6  # no centre lies on an edge, where either answer is right
        inside = min(shade) > 0
        lit += inside
        expected = [255 * (EXPOSURE * s * light + GLOW) * inside for s, light in zip(shade, LIGHT)]
        assert all(abs(got - wanted) <= 1 for got, wanted in zip(pixel, expected)), index
    assert lit == 48 * 48 // 2
