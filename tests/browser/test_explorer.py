import re

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect

from esn_core.analysis.front import knee
from esn_core.experiments.reservoir import FlowOptions
from esn_core.figures.style import number
from tests.browser.helpers import button, card, click_on, download, plot, read, shown
from tests.support import read_csv, until

EDGES = "p.data.find(t => t.meta).customdata"


@pytest.fixture
def explorer(page, evolved):
    page.goto(f"/runs/{evolved.id}/reservoir")
    plot(page, "Network")
    return page


def is_at(page, run, generation, individual):
    error = number(run.front(generation)["mse"][individual])
    expect(page).to_have_url(re.compile(rf"generation={generation}&individual={individual}\b"))
    expect(page.locator("#scores .score-mse")).to_have_text(error)
    expect(card(page, "Error over time")).to_contain_text(error)


def test_moving_along_the_front(explorer, evolved):
    front = evolved.front()
    for key, individual in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)]:
        explorer.keyboard.press(key)
        is_at(explorer, evolved, 20, individual)
    for name, individual in [
        ("Cheapest", len(front["mse"]) - 1),
        ("Knee", knee(front, {"mse": 1, "cost": 1})),
        ("Champion", 0),
    ]:
        button(explorer, name).click()
        is_at(explorer, evolved, 20, individual)
    button(explorer, "Table").click()
    explorer.locator(".ag-row[row-id='2']").last.click()
    is_at(explorer, evolved, 20, 2)
    expect(explorer.get_by_role("dialog")).to_be_hidden()
    click_on(explorer, plot(explorer, "Pareto front").locator(".point").first)
    is_at(explorer, evolved, 20, 0)


def test_moving_through_the_generations(explorer, evolved):
    button(explorer, "Cheapest").click()
    explorer.get_by_role("slider").press("ArrowLeft")
    is_at(explorer, evolved, 15, len(evolved.front(15)["mse"]) - 1)
    button(explorer, "Champion").click()
    explorer.get_by_role("slider").press("End")
    is_at(explorer, evolved, 20, 0)
    explorer.evaluate("""() => {
      window.visited = new Set();
      navigation.onnavigate = event => visited.add(+new URL(event.destination.url).searchParams.get("generation"));
    }""")
    button(explorer, "Play").click()
    until(lambda: sorted(explorer.evaluate("[...visited]")) == evolved.snapshots())
    expect(button(explorer, "Play")).to_be_visible()


def test_filtering_the_wiring(explorer, evolved):
    explorer.get_by_role("tab", name="Wiring").click()
    expect(card(explorer, "Modularity against chance")).to_contain_text(
        f"{evolved.reservoir().modules['negative'].q:.3f}"
    )
    explorer.locator("#controls").get_by_text("30", exact=True).click()
    explorer.locator("#controls").get_by_text("positive").last.click()
    shown(explorer, "Network", f"{EDGES}.length == 30 && {EDGES}.every(e => e[2] > 0)")
    node = plot(explorer, "Network").locator(".scatterlayer .trace").last.locator(".point").nth(14)
    click_on(explorer, node)
    shown(explorer, "Network", f"{EDGES}.every(e => e[0] == 14 || e[1] == 14)")
    explorer.mouse.move(0, 0)
    click_on(explorer, node)
    shown(explorer, "Network", f"!{EDGES}.every(e => e[0] == 14 || e[1] == 14)")


def test_forgetting(explorer, evolved):
    reservoir = evolved.reservoir()
    explorer.get_by_role("tab", name="Forgetting").click()
    expect(card(explorer, "Can the score be believed?")).to_contain_text(
        "is chaotic" if reservoir.chaotic else "not chaotic"
    )
    expect(card(explorer, "Before and after evolution")).to_contain_text("Best of generation 0")
    explorer.get_by_label("Stream").fill("3")
    new = reservoir.trace(reservoir.stream(3))
    expect(card(explorer, "Before and after evolution")).to_contain_text(f"This reservoir: error {number(new.mse)}")
    until(lambda: np.allclose(np.ravel(read(explorer, "Node activity", "p.data[0].z")), new.states[416], atol=1e-4))
    plot(explorer, "Node activity").locator(".updatemenu-button").first.click()
    expect(card(explorer, "Node activity").locator(".slider-label").first).to_contain_text("parity")


def test_information_flow(explorer, evolved):
    explorer.get_by_role("tab", name="Information flow").click()
    counts = [test.significant.sum() for test in evolved.reservoir().flow().significance()]
    expect(card(explorer, "Significant flows")).to_contain_text(f"{counts[0]:,} on sine, {counts[1]:,} on parity")
    assert shown(explorer, "Strongest flows on the grid", f"{EDGES}.length") == 30

    plot(explorer, "Transfer entropy").locator(".nsewdrag").first.click(position={"x": 100, "y": 30}, force=True)
    source, target = (until(explorer.get_by_label(name).input_value) for name in ("From node", "To node"))
    bits = evolved.reservoir().flow().bits[0, int(source), int(target)]
    expect(card(explorer, "One pair over time")).to_contain_text(f"from node {source} to node {target}")
    expect(card(explorer, "One pair over time")).to_contain_text(f"sine: mean {bits:.3f} bits")

    explorer.get_by_label("Bins").fill("100")
    expect(explorer.locator("#testing")).to_contain_text("Bins should be from 2 to 16")
    expect(card(explorer, "Transfer entropy")).to_contain_text("Bins should be")
    explorer.get_by_label("Bins").fill("6")
    counts = [test.significant.sum() for test in evolved.reservoir().flow(FlowOptions(bins=6)).significance()]
    expect(card(explorer, "Significant flows")).to_contain_text(f"{counts[0]:,} on sine, {counts[1]:,} on parity")
    expect(explorer.locator("#testing")).to_contain_text("Tested against")


def test_two_reservoirs_side_by_side(explorer, evolved):
    explorer.get_by_role("tab", name="Compare").click()
    expect(card(explorer, "Other: error over time")).to_contain_text(number(evolved.front(0)["mse"][0]))
    explorer.locator("#other-generation").click()
    explorer.get_by_role("option", name="10", exact=True).click()
    explorer.locator("#other-individual").fill("1")
    expect(explorer).to_have_url(re.compile(f"other={evolved.id}-10-1"))
    explorer.reload()
    expect(card(explorer, "This: error over time")).to_contain_text(number(evolved.front()["mse"][0]))
    expect(card(explorer, "Other: error over time")).to_contain_text(number(evolved.front(10)["mse"][1]))


def test_taking_it_away(explorer, evolved, tmp_path):
    reservoir = evolved.reservoir()

    def saved(title, kind):
        return download(explorer, card(explorer, title).get_by_role("button", name=kind, exact=True))

    assert saved("Network", "SVG").read_text().startswith("<svg")
    assert saved("Transfer entropy", "PNG").read_bytes().startswith(b"\x89PNG")
    edges, cells = read_csv(saved("Network", "CSV")), read_csv(saved("Transfer entropy", "CSV"))
    assert (len(edges), len(cells)) == (100, 2 * 36 * 36)
    assert all(reservoir.w[int(edge["target"]), int(edge["source"])] == float(edge["weight"]) for edge in edges)
    cell = cells[-5]
    assert reservoir.flow().bits[1, int(cell["row"]), int(cell["column"])] == float(cell["value"])
    assert len(read_csv(saved("Error over time", "CSV"))) == 480

    explorer.get_by_role("tab", name="Export").click()
    np.testing.assert_array_equal(np.load(download(explorer, button(explorer, "reservoir.npz")))["w"], reservoir.w)
    assert len(nx.read_graphml(download(explorer, button(explorer, "reservoir.graphml")))) == 36

    evolved.rename("</title><script>alert(1)</script>")
    report = download(explorer, button(explorer, "report.html")).rename(tmp_path / "report.html")
    explorer.goto(report.as_uri())
    expect(explorer.locator("h1")).to_have_text("</title><script>alert(1)</script>")
    expect(explorer.locator(".js-plotly-plot")).to_have_count(18)
