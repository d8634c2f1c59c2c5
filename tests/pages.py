"""Either page, in a real browser."""

from selenium.webdriver.support.wait import WebDriverWait

# Records each sound that starts: its stretch, and the peak of its samples there.
SPY = """
window.heard = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  const at = (time) => Math.round(time * this.buffer.sampleRate);
  const samples = this.buffer.getChannelData(0).slice(at(offset), at(offset + length));
  heard.push([offset, length, samples.reduce((a, b) => Math.max(a, b))]);
  start.call(this, when, offset, length);
};
"""


class Page:
    def __init__(self, browser, address):
        self.browser = browser
        browser.get(address)
        self.wait_for("[data-view=units]")
        browser.execute_script(SPY)

    @property
    def text(self):
        return self.all("body")[0].text

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def wait_for(self, selector):
        return self.wait(lambda: self.all(selector))

    def click(self, selector, then):
        self.all(selector)[0].click()
        self.wait_for(f"[data-view={then}]")

    def go(self, address, then):
        self.browser.execute_script("location.hash = arguments[0]", address)
        self.wait_for(f"[data-view={then}]")

    def heard_on(self, element, keys=None):
        self.browser.execute_script("heard.length = 0")
        element.send_keys(keys) if keys else element.click()
        return self.wait(lambda: self.browser.execute_script("return heard[0]"))
