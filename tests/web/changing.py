"""Goes through the dialog and the receipt of a change, as a user would."""

from playwright.sync_api import expect


def preview(page, **fields):
    """Fills in the fields, whose labels have `_` for each space, and returns the dialog."""
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label.replace("_", " "), exact=True).fill(value)
    if fields:
        dialog.get_by_role("button", name="Preview").click()
    return dialog


def change(page, verb, effect, **fields):
    """Checks that the preview says `effect`, goes ahead, and returns the receipt once lineage has followed."""
    dialog = preview(page, **fields)
    expect(dialog.get_by_role("region", name="What it will do")).to_contain_text(effect)
    dialog.get_by_role("button", name=verb, exact=True).click()
    expect(dialog).to_have_count(0)
    return receipt(page)


def receipt(page):
    newest = page.get_by_role("log", name="Changes made").locator("> *").last
    expect(newest).to_have_attribute("aria-busy", "false")
    return newest


def undo(page):
    receipt(page).get_by_role("button", name="Undo").click()
    expect(page.get_by_role("log", name="Changes made").locator("> *").last).to_contain_text("Undone")
    receipt(page)
