"""The report's viewer, in a real browser."""

import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import lowlight
from lowlight import read_image
from lowlight.bench.llie import viewer

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())


@pytest.fixture
def visit(browser, finished):
    """`visit("image=a")` opens the report at that view. A script's error fails the test."""
    errors = []

    def open_page(view="", report=finished / "report.html", **options):
        page = browser.new_page(**{"viewport": {"width": 1200, "height": 700}} | options)
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{report.absolute().as_uri()}#{view}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not errors


def on_screen(page):
    """The comparison's pixels."""
    page.wait_for_function("() => [...document.querySelectorAll('#compare img')].every(picture => picture.complete)")
    return cv2.imdecode(np.frombuffer(page.locator("#compare").screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)


def middles(page, width, height):
    """The colour in the middle of each of the image's pixels."""
    screen = on_screen(page)
    return screen[
        np.ix_(
            *(
                (np.arange(0.5, n) * side / n).astype(int)
                for n, side in zip((height, width), screen.shape[:2], strict=True)
            )
        )
    ]


def command(page):
    return shlex.split(page.locator("#command").text_content())


def crop(page):
    words = command(page)
    return [int(number) for number in words[words.index("--crop") + 1].split(",")] if "--crop" in words else None


def shown(page):
    """What the menus name, and the file on the right."""
    menus = [page.locator(f"#{name} option:checked").text_content() for name in ("image", "right")]
    return [*menus, page.locator("#right-half img").get_attribute("src")]


def test_each_half_shows_the_scored_pixels_and_their_error(visit, finished):
    page = visit("image=a&left=reference&right=gamma&crop=30,20,30,20")
    result, reference = (
        read_image(finished / x)[20:40, 30:60] for x in ("enhanced/pairs/gamma/a.png", "../pairs/high/a.tif")
    )
    seen = middles(page, 30, 20)
    assert np.array_equal(seen[3:, :14], reference[3:, :14]) and np.array_equal(seen[3:, 16:], result[3:, 16:])
    page.check("#errors")
    error = np.abs(result.astype(int) - reference).mean(2)
    ramp = np.array([[0, 0, 4], [87, 16, 110], [188, 55, 84], [249, 142, 9], [252, 255, 164]])
    expected = np.dstack([np.interp(error, [0, 32, 64, 96, 128], colour) for colour in ramp.T])
    assert np.abs(middles(page, 30, 20) - expected)[3:, 16:].max() < 4


def test_a_reduced_photo_keeps_its_noise(visit, finished):
    page = visit("dataset=large&image=a&right=gamma&split=0")
    noise = read_image(finished / "enhanced/large/gamma/a.png").std()
    assert on_screen(page)[60:-2, 40:-2].std() == pytest.approx(noise, rel=0.02)


def test_a_failure_is_shown_as_one_and_back_restores_the_view(visit):
    page = visit("image=a&right=picky")
    page.click("#next")
    expect(page.locator("#right-half")).to_contain_text("picky: failed: ValueError: not this one")
    assert not page.locator("#right-half img").count()
    page.click("#next")
    assert shown(page)[:2] == ["c #%20'é", "picky"] and on_screen(page)[60:, -200:].std() > 10
    page.select_option("#right", "gamma")
    for _ in range(3):
        page.go_back()
    expect(page.locator("#image")).to_have_value("a")
    assert shown(page) == ["a", "picky", "enhanced/pairs/picky/a.png"]
    page.select_option("#right", "gamma")
    page.goto("about:blank")
    page.go_back()
    assert shown(page) == ["a", "gamma", "enhanced/pairs/gamma/a.png"]
    expect(visit("image=gone").locator("#warning")).to_contain_text("no image “gone”")


def test_scores_sort_and_lead_to_their_picture(visit, finished):
    page = visit()
    scores = pd.read_csv(finished / "scores.csv").query("dataset == 'pairs' and method == 'gamma'").sort_values("psnr")
    heading, names = page.locator("#scores th button", has_text="gamma"), page.locator("#scores td:first-child")
    heading.click()
    expect(names).to_have_text(list(scores["image"]))
    heading.click()
    expect(names).to_have_text(list(scores["image"])[::-1])
    page.locator("#scores").get_by_text(f"{scores.set_index('image')['psnr']['b']:.2f}").click()
    assert shown(page) == ["b", "gamma", "enhanced/pairs/gamma/b.png"]
    assert not page.locator("b").count()  # a method's label holds that tag


def test_mouse_and_keys_steer_and_the_view_goes_to_a_link_and_a_figure(visit, toolkit):
    page = visit("image=c+%23%2520'é")
    box = page.locator("#compare").bounding_box()
    x, y = box["x"] + box["width"] / 4, box["y"] + box["height"] / 2
    page.mouse.dblclick(x, y)
    assert crop(page) == [15, 20, 60, 40]
    page.mouse.down()
    page.mouse.move(x + box["width"] / 6, y)
    page.mouse.up()
    page.keyboard.press("ArrowDown")
    assert crop(page) == [5, 24, 60, 40]
    page.keyboard.press("+")
    assert crop(page) == [20, 34, 30, 20]
    page.locator("#divider").drag_to(page.locator("#compare"), target_position={"x": box["width"] * 0.8, "y": 90})
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "80")
    page.check("#pair")
    assert command(visit(page.url.partition("#")[2])) == command(page)
    done = toolkit(*command(page)[1:])
    assert done.status == 0 and "--crop 20,34,30,20" in done.err and Path("figure.pdf").exists()

    page.locator("#compare").hover(position={"x": 50, "y": 90})
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#command")).to_contain_text(",23,15")
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"() => scrollY < {top}")
    assert crop(page)[2:] == [23, 15]


def test_two_fingers_zoom_and_one_still_scrolls(visit):
    page = visit("image=a", viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    session, box = page.context.new_cdp_session(page), page.locator("#compare").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def touch(*steps):
        for kind, fingers in zip(
            ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"], [*steps, []], strict=True
        ):
            points = [{"x": x + dx, "y": y + dy, "id": n} for n, (dx, dy) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    assert page.evaluate("document.documentElement.scrollWidth") == 390
    touch(*([(-spread, 0), (spread, 0)] for spread in (40, 60, 80)))
    expect(page.locator("#command")).to_contain_text("30,20,60,40")
    touch(*([(dx, 0)] for dx in (60, 90, 120)))
    expect(page.locator("#command")).to_contain_text("20,20,60,40")
    top = page.evaluate("scrollY")
    touch(*([(60, dy)] for dy in (0, 30, 60, 90)))
    page.wait_for_function(f"() => scrollY < {top}")


def test_a_single_file_needs_no_other(visit, finished, toolkit, monkeypatch):
    shutil.copytree(finished / "enhanced/pairs/gamma", "mine")
    run = "bench", "llie", "--dataset", finished.parent / "pairs", "--methods", "mine=mine", "--single-file"
    assert toolkit(*run).status == 0
    page = visit("image=a&crop=30,20,30,20", Path(shutil.copy("results/llie/report.html", "alone.html")))
    assert np.array_equal(middles(page, 30, 20)[3:, 16:], read_image("mine/a.png")[23:40, 46:60])
    parted = visit("image=a", Path(shutil.copy(finished / "report.html", "parted.html")))
    expect(parted.locator("#right-half")).to_contain_text("is missing; keep this page in its folder")
    monkeypatch.setattr(viewer, "SINGLE_FILE_MEGAPIXELS", 0.05)
    assert toolkit(*run, "--out", "other").refused("--single-file") and not Path("other").exists()


def test_a_long_list_has_all_its_images(visit):
    for number in range(201):
        lowlight.write_image(f"many/{number:03}.png", np.full((2, 2, 3), number, np.uint8))
    lowlight.benchmark("many", "input", "de", "out")
    page = visit("image=000", Path("out/report.html"))
    page.click("#previous")
    assert shown(page) == ["200", "input", "enhanced/many/input/200.png"]
    page.click("#more")
    expect(page.locator("#scores tbody tr")).to_have_count(201)
