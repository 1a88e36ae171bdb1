"""Finding things on the page as a user would."""

from playwright.sync_api import expect


def search(page, text, result):
    """Types into the main search, and picks the result that shows `result`."""
    page.get_by_role("combobox", name="Search tables").fill(text)
    page.locator("[role=listbox][aria-busy=false]").get_by_role("option").filter(has_text=result).first.click()


def card(page, name):
    return page.locator(".asset-card").filter(has=page.locator("strong").get_by_text(name, exact=True))


def cards(page):
    return page.locator(".asset-card strong")


def expect_cards(page, *names):
    expect(cards(page)).to_have_count(len(names))
    for name in names:
        expect(card(page, name)).to_have_count(names.count(name))


def panel(page):
    return page.get_by_role("complementary", name="Details")


def section(page, title):
    return page.get_by_role("region", name=title, exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)
