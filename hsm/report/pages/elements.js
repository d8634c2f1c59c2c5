// Elements are only ever built here, from text nodes, so nobody's text can become markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reported(value));
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((one) => one || one === 0));
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (text, onclick, label) => html("button", { type: "button", onclick, "aria-label": label, title: label }, text);
const say = (text) => (document.getElementById("status").textContent = text);

// The same function, with its failure shown to the user.
function reported(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      say(`Sorry: ${error.message}`);
    }
  };
}

function address(view, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `#${view}?${new URLSearchParams(given)}`;
}

const link = (text, view, values) => html("a", { href: address(view, values) }, text);
const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
const lasting = (minutes) => (minutes < 90 ? `${minutes.toFixed(1)} minutes` : `${(minutes / 60).toFixed(1)} hours`);
const figures = (pairs) => html("dl", {}, pairs.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
const section = (title, ...children) => html("section", {}, html("h2", {}, title), children);

// A column is [title, cell of a row, key to sort by]. With `text`, rows can be filtered by it.
function table(rows, columns, { text, placeholder, most = 300 } = {}) {
  const body = html("tbody");
  const more = html("p");
  const filter = text && html("input", { type: "search", placeholder, "aria-label": placeholder, oninput: draw });
  const heads = columns.map(([title, , key], index) => html("th", { scope: "col" }, key ? button(title, () => sort(index)) : title));
  let sorted = rows;

  function sort(index) {
    const key = columns[index][2];
    const sign = heads[index].ariaSort === "ascending" ? -1 : 1;
    const order = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
    sorted = rows.toSorted((a, b) => sign * order(key(a), key(b)));
    heads.forEach((head, other) => (head.ariaSort = other !== index ? null : sign > 0 ? "ascending" : "descending"));
    draw();
  }

  function draw() {
    const wanted = filter?.value.trim().toLowerCase().normalize() ?? "";
    const kept = wanted ? sorted.filter((row) => text(row).toLowerCase().normalize().includes(wanted)) : sorted;
    const cells = (row) => columns.map(([, cell]) => html("td", {}, cell(row)));
    body.replaceChildren(...kept.slice(0, most).map((row) => html("tr", {}, cells(row))));
    more.textContent = kept.length > most ? `And ${kept.length - most} more; type to find one.` : kept.length ? "" : "Nothing matches.";
  }

  draw();
  return [filter, html("div", { class: "wide" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body)), more];
}
