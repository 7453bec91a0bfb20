import io
import shutil

import numpy as np
import pytest
from PIL import Image
from specimens import MARKUP, grid, lattice, quadratic, two_materials
from support import missing

from cvtmesh import Convergence, CvtmeshError, Mesh
from cvtmesh.quality.drawing import FILLS, WORSENING


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing("chromium is not on the PATH")
    with sync_playwright() as playwright:
        switches = ["--disable-gpu", "--disable-3d-apis", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=switches)


class Reader:
    """Someone with the report open."""

    def __init__(self, page):
        self.page, self.canvas = page, page.locator("#mesh")

    def wait(self):
        self.page.wait_for_selector("#mesh[aria-busy=false]")

    def click(self, selector):
        self.page.click(selector)
        self.wait()

    def point(self, dx=0, dy=0):
        """Point so far from the middle of the picture, and read the tip."""
        self.canvas.scroll_into_view_if_needed()
        box = self.canvas.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2 + dx, box["y"] + box["height"] / 2 + dy)
        cells = self.page.locator("#tip:visible span").all_text_contents()
        return dict(zip(cells[::2], cells[1::2], strict=True))

    def pixels(self, colour):
        picture = np.asarray(Image.open(io.BytesIO(self.canvas.screenshot())).convert("RGB"))
        return (picture == list(bytes.fromhex(colour[1:]))).all(axis=2).sum()


@pytest.fixture
def read(browser, tmp_path):
    page, path, troubles = browser.new_page(offline=True), tmp_path / "report.html", []
    for event in "pageerror", "console", "dialog":
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request))

    def opened(mesh, **options):
        mesh.quality().write_html(path, **options)
        page.goto(path.as_uri())
        reader = Reader(page)
        reader.wait()
        return reader

    yield opened
    page.close()
    assert troubles == []


def test_each_listed_triangle_is_a_click_away(read):
    mesh = two_materials()
    mesh.points[:] += 5e5, 6e6
    reader = read(mesh)
    for rank, entry in enumerate(mesh.quality().worst(3, forced=False)):
        reader.click(f".worst button >> nth={rank}")
        tip = reader.point()
        assert tip["triangle"] == f"#{entry.number}"
        assert float(tip["shape"]) == pytest.approx(entry.shape, abs=1e-3)
        assert np.allclose([*map(float, tip["at"][1:-1].split(","))], entry.centre, 0, 2e-3)
        assert tip["region"] == entry.region


def test_pan_zoom_and_return(read):
    reader = read(Mesh(*grid(20, 20)))
    first = reader.point(57, 43)["triangle"]
    reader.page.mouse.wheel(0, -600)
    reader.page.wait_for_selector("#tip", state="hidden")
    reader.wait()
    assert reader.point(58, 43)["triangle"] == first != reader.point(-150, 43)["triangle"]
    reader.point(57, 43)
    reader.page.mouse.down()
    reader.point(-150, -80)
    reader.page.mouse.up()
    reader.wait()
    assert reader.point(-151, -80)["triangle"] == first
    reader.click("#fit")
    assert reader.point(57, 43)["triangle"] == first


def test_names_full_of_markup_stay_text(read):
    lloyd = Convergence(True, 3, 0.0, np.array([0.1, 0.01, 0]), np.array([3, 2, np.nan]))
    mesh = two_materials(MARKUP, "rubber", MARKUP + "!", crs=MARKUP, convergence=lloyd)
    reader = read(mesh, title=MARKUP)
    page = reader.page
    assert page.title() == page.text_content("h1") == reader.point(-90, 10)["region"] == MARKUP
    assert page.text_content(".boundaries bdi") == MARKUP + "!"
    page.select_option("#measure", "region")
    reader.wait()
    assert page.locator("#legend bdi").all_text_contents() == [MARKUP, "rubber"]
    assert reader.pixels(FILLS[0]) == pytest.approx(reader.pixels(FILLS[1]), rel=0.2)
    assert page.locator("img").count() == 0 and page.locator("figure").count() == 10
    reader.click(".boundaries button")
    assert reader.point(30, 10)["region"] == MARKUP and not reader.point(-30, 10)


def test_one_poor_triangle_shows_among_many(read):
    points, triangles = lattice(400)
    points[80_400] += 0.85, 0
    mesh = Mesh(points, triangles)
    reader = read(mesh)
    assert reader.pixels(WORSENING[0]) > 50_000
    reader.page.select_option("#measure", "aspect_ratio")
    reader.wait()
    assert reader.pixels(WORSENING[-1]) >= 1
    reader.click(".worst button")
    assert reader.pixels(WORSENING[-1]) > 100


def test_curved_edges_are_drawn_curved(read):
    areas = []
    for bulge in 0, 0.05:
        points, triangles = quadratic(*lattice(1))
        points[triangles[0, 4]] += bulge * np.array([np.sqrt(3) / 2, 0.5])
        areas.append(read(Mesh(points, triangles)).pixels(WORSENING[0]))
    assert areas[1] / areas[0] - 1 == pytest.approx(2 / 3 * 0.05 / (np.sqrt(3) / 2), rel=0.2)


def test_defects_are_listed_and_can_be_visited(read):
    points, triangles = grid()
    points[13] = points[12]
    reader = read(Mesh(np.vstack([points, [0.1, 0.05]]), triangles))
    assert reader.page.text_content(".verdict strong") == "unfit"
    reader.click(".defects button >> nth=0")
    reader.click("section:has-text('unused point') > div > button")
    assert reader.point()["triangle"] == "#0"


def test_a_page_that_cannot_be_written(tmp_path):
    with pytest.raises(CvtmeshError, match="cannot write"):
        two_materials().quality().write_html(tmp_path / "absent" / "report.html")
