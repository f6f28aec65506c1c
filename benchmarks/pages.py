"""The dashboard in a real browser, which shares the machine's cores with the server and the workers."""

import time
from typing import Any

import esn_core
from benchmarks.common import scratch_home, summary
from tests.browser.helpers import button, centre, plot
from tests.support import chromium, dashboard

CLICKS = 8
# Resolves with the seconds from the next mouse-up until the frame after both figures show another reservoir.
STOPWATCH = """() => {
  const figure = title => [...document.querySelectorAll(".card")]
    .find(card => card.querySelector("h2")?.textContent === title)?.querySelector(".js-plotly-plot");
  const drawn = () => [
    figure("Network")?.querySelector(".textpoint") && JSON.stringify(figure("Network").data.at(-1).hovertext),
    figure("Transfer entropy")?.querySelectorAll(".hm image")[1]?.getAttribute("href"),
  ];
  const before = drawn();
  window.elapsed = new Promise(resolve => addEventListener("mouseup", ({timeStamp}) => {
    const look = () => drawn().every((now, i) => now && now !== before[i])
      ? setTimeout(() => resolve((performance.now() - timeStamp) / 1000)) : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def timed_click(page: Any, index: int) -> float:
    points = plot(page, "Pareto front").locator(".scatterlayer .trace").first.locator(".point")
    page.wait_for_timeout(1500)
    page.mouse.move(*centre(points.nth(index)), steps=3)
    page.wait_for_timeout(300)
    page.evaluate(STOPWATCH)
    page.mouse.down()
    page.mouse.up()
    return float(page.evaluate("window.elapsed"))


def main() -> None:
    with scratch_home(), chromium() as browser, dashboard() as server:
        page = browser.new_page(base_url=server.url, viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(120_000)
        esn_core.submit("continual", {"search.generations": 1}).wait()  # the workers are up, and have compiled
        page.goto("/")
        page.wait_for_timeout(5000)
        start = time.perf_counter()
        button(page, "Launch").click()
        page.locator(".score-mse").wait_for()
        plot(page, "Pareto front").locator(".point").first.wait_for()
        print(f"Launch to the first point: {time.perf_counter() - start:.1f} s")
        page.locator("#status.finished").wait_for()
        print(f"Launch to finished, watched: {time.perf_counter() - start:.1f} s")

        # Each click opens a reservoir that the server has not seen.
        run, from_run = esn_core.runs()[0], []
        for index in range(min(CLICKS, len(run.front()["mse"]))):
            from_run.append(timed_click(page, index))
            page.go_back()
            page.locator("#run-title").wait_for()
        print("Click on the run's front to network and heatmaps:", summary(from_run, 2), "s")
        within = []
        for generation in run.snapshots()[-CLICKS - 1 : -1]:
            page.goto(f"/runs/{run.id}/reservoir?generation={generation}")
            within.append(timed_click(page, len(run.front(generation)["mse"]) - 1))
        print("Click on the explorer's front to the same:", summary(within, 2), "s")


if __name__ == "__main__":
    main()
