import re
import zipfile

from playwright.sync_api import expect

import esn_core
from tests.browser.helpers import button, card, download, shown
from tests.support import SMALL


def test_a_ready_made_study_from_launch_to_its_claims(page):
    page.goto("/")
    page.get_by_role("button", name="Does connection cost").click()
    expect(page.locator("#command")).to_contain_text("esn study continual-paper")
    expect(page.locator("#estimate")).to_contain_text("30 runs")
    expect(page.get_by_label("Population")).to_have_value("500")  # the preset's own form has arrived
    page.get_by_label("Population").fill("24")
    page.get_by_label("Generations").fill("10")
    page.locator("#seeds").fill("2")
    expect(page.locator("#estimate")).to_contain_text("6 runs")
    button(page, "Launch").click()

    expect(page.locator("#progress-text")).to_have_text("6 of 6 runs finished")
    expect(page.locator(".notes")).to_contain_text("Too few seeds")
    page.get_by_label("Seeds to add").fill("1")
    button(page, "Add seeds").click()
    expect(page.locator("#progress-text")).to_have_text("9 of 9 runs finished")
    expect(card(page, "The paper's claims")).to_contain_text("Cost lowers the error")
    expect(card(page, "The paper's claims")).not_to_contain_text("too few seeds")
    expect(card(page, "Differences")).to_contain_text("paired t")
    shown(page, "Each seed's final value", "p.data[0].y.length == 3")
    assert "report.html" in zipfile.ZipFile(download(page, button(page, "Export"))).namelist()

    page.get_by_role("link", name="Studies").click()
    page.get_by_role("link", name="Does connection cost").click()
    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(page.locator(".empty")).to_contain_text("No studies yet")


def test_a_bad_condition_is_named_beside_its_field(page):
    page.goto("/")
    page.get_by_text("Study", exact=True).click()
    page.get_by_label("Conditions").fill("cost.probability = 0, 2")
    expect(page.locator("#study-fields")).to_contain_text("cost.probability: should be less than or equal to 1")
    expect(button(page, "Launch")).to_be_disabled()


def test_ticked_runs_are_compared(page):
    for share in (0, 1):
        esn_core.run("continual", SMALL | {"cost.probability": share}, name="ticked", progress=False)
    page.goto("/runs")
    page.get_by_label("Search", exact=True).fill("ticked")
    expect(page.locator(".ag-row a")).to_have_count(2)
    page.locator(".ag-header-select-all input:visible").click()
    button(page, "Compare").click()
    page.wait_for_url(re.compile("/compare"))
    expect(card(page, "Settings that differ")).to_contain_text("cost.probability=1")
    assert shown(page, "Fronts", "p.data.length") == 2
