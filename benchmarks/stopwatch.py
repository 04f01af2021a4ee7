"""Times a click in Chromium, on the browser's own clock: from the press to the frame that shows the whole answer."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Dashboard, free_port, serving

PATIENCE_MS = 300_000

# A change is an element or a text that comes or goes, or text drawn on a table's canvas. Three things are not: a
# progress bar, which is no answer; a tooltip; and the copy for screen readers that a table puts inside its canvas.
# The quiet spell only confirms that the last change was the last, and is not counted.
WATCH = """
let asked = 0, painted = 0, changed = 0;
for (const input of ['pointerdown', 'change']) addEventListener(input, event => asked = event.timeStamp, true);

function note() {
    if (changed <= painted) requestAnimationFrame(() => setTimeout(() => painted = performance.now()));
    changed = performance.now();
}
new MutationObserver(changes => {
    const places = changes.map(({target}) => target.nodeType == Node.TEXT_NODE ? target.parentElement : target);
    const unseen = '[data-testid=stProgress], .hoverlayer, canvas';
    if (places.some(place => place?.closest?.('[data-testid=stMain]') && !place.closest(unseen))) note();
}).observe(document, {childList: true, characterData: true, subtree: true});
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (...words) { note(); fillText.apply(this, words); };

const BUSY = `[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true], [data-testid=stSkeleton],
    [data-testid=stSpinner], [data-testid=stPlotlyChart]:not(:has(.main-svg)),
    [data-testid=stDataFrame]:not(:has(canvas))`;
window.answered = async ([text, patience]) => {
    const main = () => document.querySelector('[data-testid=stMain]');
    for (const began = performance.now(); performance.now() - began < patience; ) {
        await new Promise(wake => setTimeout(wake, 50));
        if (painted <= asked || painted < changed || performance.now() - painted < 250) continue;
        if (document.querySelector('[data-testid=stException]')) throw Error('The page shows an error.');
        const busy = [...document.querySelectorAll(BUSY)].some(each => each.checkVisibility());
        if (!busy && main().textContent.includes(text)) return painted - asked;
    }
    throw Error(`No answer came. The page says: ${main().innerText}`);
};
"""


def answer_seconds(user: Dashboard, act: Callable[[], object], until: str = "") -> float:
    """`act` must only press: a search of the page while it answers would slow it. `until` is a text to wait for."""
    act()
    return user.page.evaluate("answered", [until, PATIENCE_MS]) / 1000


@contextmanager
def watched_user() -> Iterator[Dashboard]:
    """A new server, and a blank tab with the stopwatch in it."""
    port = free_port()
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)  # An error on a page still ends the tour.
    with serving(port, **quiet), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 1000})
        expect.set_options(timeout=PATIENCE_MS)
        page.add_init_script(WATCH)
        yield Dashboard(page, f"http://127.0.0.1:{port}")
