"""Reports, as a browser shows them."""

import json
import os
import re
import shutil
import sys

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait
from support import EXAMPLE, SHARED, chain, command, needs_shared

import graphstore

# 2 * 10 * 100 * 100 FLOPs in the product, and 1,000 in each of the others; all that they make is 4,000 bytes.
MODEL = """
func.func @main(%x: tensor<10x100xf32>, %w: tensor<100x100xf32>) -> tensor<10x100xf32> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<10x100xf32>, tensor<100x100xf32>) -> tensor<10x100xf32> loc("net/dense/dot")
  %1 = stablehlo.negate %x : tensor<10x100xf32> loc("net/skip/neg")
  %2 = stablehlo.add %0, %1 : tensor<10x100xf32> loc("net/dense/add")
  return %2 : tensor<10x100xf32>
}
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in (*flags.split(), "window-size=1340,1600", f"user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Page:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent.trim())"
        return self.browser.execute_script(script, selector)

    def bars(self):
        return dict(zip(self.texts("#names .ytick"), self.texts("#names .bartext"), strict=True))

    def measure(self, name):
        self.one(f"label:has([value={name}])").click()


@pytest.fixture
def show(browser, tmp_path):
    def opened(store, **options):
        store.report(tmp_path / "report.html", **options)
        browser.get((tmp_path / "report.html").as_uri())
        return Page(browser)

    yield opened
    # The page's policy would log any request as an error.
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def figures_of(store, tmp_path):
    store.report(tmp_path / "report.html")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', (tmp_path / "report.html").read_text("utf-8"))[1])  # fmt: skip


def test_the_figures_are_those_worked_out_by_hand(show):
    page = show(graphstore.parse(MODEL))
    assert page.texts("#totals dt + dd") == ["6", "202 kFLOP", "12 kB", "48 kB", "2 ops"]
    assert page.bars() == {"stablehlo.dot_general": "200 kFLOP", "stablehlo.add": "1 kFLOP", "stablehlo.negate": "1 kFLOP"}  # fmt: skip
    assert {"net", "dense", "dot200 kFLOP"} <= set(page.texts("#tree .slicetext"))
    assert page.texts("#memory .annotation-text") == ["peak 48 kB"]
    assert page.texts("#live tbody tr:first-child td") == ["40 kB", "%w", "2", "argument", "tensor<100x100xf32>"]
    assert page.texts("#costliest td:last-child") == ["net/dense/dot", "net/dense/add"]
    page.measure("bytes")
    assert set(page.bars().values()) == {"4 kB"}
    page.measure("count")
    assert page.bars()["func.return"] == "1"


def test_what_is_unknown_is_not_shown_as_zero(show):
    page = show(graphstore.parse(chain(3).replace("tensor<f32>", "tensor<?xf32>")))
    assert page.texts("#totals dt + dd") == ["7", "unknown", "unknown", "unknown", "4 ops"]
    assert "longest chain" in page.one("#path-note").text
    assert not page.one("#tree").is_displayed()
    page.measure("flops")
    assert (page.bars(), "Unknown for 4 ops" in page.one("#names-note").text) == ({}, True)


def test_several_programs(show):
    store = graphstore.parse(MODEL)
    store.load(EXAMPLE)
    page = show(store)
    assert (page.one("h1").text, page.texts("option")) == ("2 programs", ["classifier: @classify", "main: @main"])
    Select(page.one("#run")).select_by_index(1)
    assert page.texts("#memory .annotation-text") == ["peak 48 kB"]
    page = show(store, program="main")
    assert (page.one("h1").text, page.texts("#totals dt + dd")[0]) == ("main", "6")


def test_an_empty_module(show):
    page = show(graphstore.parse("module {}"))
    assert (page.bars(), page.one("#runs").is_displayed()) == ({"builtin.module": "1"}, False)


@pytest.mark.parametrize("name", ["</script><img src=x>", "<a href='#x'>a</a>&amp;", "<!--<script>$x %{y}"])
def test_names_stay_text(show, name):
    text = MODEL.replace("net/", f"{name.replace('/', '')}/").replace("@main", f'@"{name}"')
    page = show(graphstore.parse(text.replace("  return", f'  "x.{name}"() : () -> ()\n  return'), name))
    assert (page.one("h1").text, page.texts("option")) == (name, [f"@{name}"])
    assert f"x.{name}" in page.bars()
    assert name.replace("/", "") in page.texts("#tree .slicetext")
    assert page.texts("#costliest td:last-child")[0] == name.replace("/", "") + "/dense/dot"
    page.browser.execute_script("Plotly.Fx.hover('path', [{curveNumber: 0, pointNumber: 0}])")
    WebDriverWait(page.browser, 10).until(lambda _: name.replace("/", "") in "".join(page.texts("#path .hovertext")))
    assert page.texts("main a, main img, main script") == []


def test_a_large_program_keeps_its_peak_and_its_largest_scopes(tmp_path):
    lines = chain(5000, "tf.Neg").splitlines()
    lines[2:-2] = [f'{line} loc("block{step // 2}/neg")' for step, line in enumerate(lines[2:-2])]
    lines.insert(3333, '%big = "x.big"() : () -> tensor<1000xf32> loc("deep/in/here")')
    figures = figures_of(graphstore.parse("\n".join(lines)), tmp_path)
    curve, scopes = figures["runs"][0]["memory"]["curve"], {row["id"]: row for row in figures["tree"]}
    assert (len(curve["amount"]), max(curve["amount"]), len(scopes)) == (1500, 4004, 1000)
    assert scopes["/deep/in/here"]["bytes"] == 4000
    assert all(row["parent"] in {"", *scopes} for row in scopes.values())


def test_the_command(tmp_path):
    assert command("report", EXAMPLE, cwd=tmp_path).returncode == 0
    assert "<h1>classifier</h1>" in (tmp_path / "report.html").read_text("utf-8")
    assert "no program 'other'" in command("report", EXAMPLE, "--program", "other", cwd=tmp_path).stderr
    graphstore.read(EXAMPLE).save(tmp_path / "models.kuzu")
    assert "is a store" in command("report", EXAMPLE, "-o", tmp_path / "models.kuzu").stderr


def test_without_plotly(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.offline", None)
    with pytest.raises(graphstore.Error, match=r"extra \[report\]"):
        graphstore.read(EXAMPLE).report(tmp_path / "report.html")


@needs_shared
@pytest.mark.parametrize("name", ["jax_resnet18_infer_debug", "tf_v1_rnn_logits"])
def test_real_programs(show, name):
    store = graphstore.read(SHARED / "programs" / f"{name}.generic.mlir.zst")
    page = show(store)
    page.measure("count")
    commonest, count = store.stats().row(0)
    assert page.bars()[commonest] == f"{count:,}"
    assert page.one("#memory .js-line").is_displayed()
