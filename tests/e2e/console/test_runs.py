"""The overview, the list of runs and a run's page, in Chromium."""

import re

from playwright.sync_api import expect

from sakura.memory.entries.credit import Outcomes
from sakura.records.review import FileReceipt, Receipt, Usage, Withheld
from sakura.records.runs import Outcome
from tests.scenarios.browser import follow, press, sign_in
from tests.scenarios.console import finding, wait_for

RUN = "runs?repository=acme/shop&run="


def test_the_overview_shows_the_known_cost_and_what_is_unpriced_although_there_was_no_review(page, console):
    console.install({})
    priced, unpriced = (
        Usage(model_calls=1, input_tokens=2600, cost_usd=0.25),
        Usage(model_calls=1, input_tokens=804_000),
    )
    console.log("one", job={"kind": "issue"}, usage=priced + unpriced)
    sign_in(page, console, "")
    cost = page.locator(".measure", has_text="Cost per review")
    expect(cost).to_contain_text("$0.25 for 2.6K tokens")
    expect(cost).to_contain_text("804K tokens are unpriced")
    expect(page.locator("td[data-name=Spent]")).to_have_text("≥ $0.25")


def test_a_run_shows_each_kind_of_finding_apart_and_claims_nothing_of_what_it_did_not_read(page, console):
    console.install({})
    found = {"findings": [finding("Leads"), finding("Folded", lead=False)], "filtered": [finding("Slight")]}
    withheld = [Withheld(finding=finding("Dismissed before"), entry="an-entry")]
    console.log("one", receipt=Receipt(status="complete", base="", head="", withheld=withheld, **found))
    outcomes = [Outcome(number=1, finding=found["findings"][0])]
    wait_for(Outcomes(console.deployment.store("acme/shop")).note(1, outcomes))
    unread = [FileReceipt(path="a.py", status="unread")]
    console.log("two", status="failed", receipt=Receipt(status="failed", base="", head="", files=unread))

    sign_in(page, console, f"{RUN}one")
    cards = {"Findings": "Leads", "Also worth a look": "Folded", "Withheld": "Dismissed before", "Filtered": "Slight"}
    for name, title in cards.items():
        expect(page.locator(f".card:has(> h2:text-is('{name}')) h3")).to_have_text(title)
    expect(page.get_by_text("It is counted at the next review")).to_be_visible()
    page.goto(f"{console.url}/{RUN}two")
    expect(page.get_by_text("No file was read")).to_be_visible()


def test_the_way_back_keeps_the_filters_and_pages_and_a_retried_run_leads_to_the_new_one(page, console):
    console.install({})
    for number in range(52):
        console.log(f"run-{number}", title=f"Change {number}", status="failed")
    sign_in(page, console, "runs?status=failed")
    press(page, "Show more")
    for back in (lambda: follow(page, "← Runs"), page.go_back):
        follow(page, "Change 0")
        expect(page.locator("h1")).to_have_text("Change 0")
        back()
        expect(page.locator("tbody tr")).to_have_count(52)
        expect(page.get_by_label("Status")).to_have_value("failed")
    expect(page.get_by_role("link", name="Change 0")).to_be_in_viewport()

    follow(page, "Change 0")
    press(page, "Retry")
    expect(page.locator(".facts .badge")).to_have_text("Running")
    page.go_back()
    expect(page.get_by_role("link", name="Retried")).to_have_attribute("href", re.compile(console.cloud.started[0].id))
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
