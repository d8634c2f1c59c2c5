const colour = (index) => `oklch(52% 0.15 ${(index * 137.5 + 250) % 360})`;
const chart = (width, height, label, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "panel", role: "group", "aria-label": label }, children);
const scale = (low, high, from, to) => (value) => from + ((to - from) * (value - low)) / (high - low || 1);
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const symbolOf = (unit) => (unit.parts.includes(unit.name) && unit.hints[0]) || unit.name;

function unitMap(units) {
  const dot = (unit) => {
    const [x, y, r] = unit.place;
    const symbol = symbolOf(unit);
    return svg("a", { href: address("unit", { name: unit.name }), class: "dot", tabindex: -1 },
      svg("title", {}, `${unit.name} ${unit.hints.join(" ")}`),
      svg("circle", { cx: x, cy: y, r }),
      svg("text", { x, y: y + 2, class: "ipa" }, symbol.slice(0, 12)),
      symbol !== unit.name && svg("text", { x, y: y + 12, class: "small" }, unit.name));
  };
  return html("div", { class: "wide map" }, chart(1000, 420, "Map of the units", units.map(dot)));
}

// F2 falls to the right and F1 downwards, so that it reads as the vowel quadrilateral.
function formantChart(units, measures) {
  const clouds = units
    .map((unit) => [unit, (measures.get(unit.name) ?? []).filter((one) => one.formants.every(Boolean))])
    .filter(([, tokens]) => tokens.length > 2);
  if (!clouds.length) return html("p", {}, "Too few voiced tokens were measured to draw their formants.");
  const [across, down] = [scale(3000, 500, 50, 580), scale(150, 1100, 30, 400)];
  const inside = ({ formants: [f1, f2] }) => f1 > 150 && f1 < 1100 && f2 > 500 && f2 < 3000;
  const cloud = ([, tokens], index) =>
    svg("g", { fill: colour(index), class: "cloud" }, tokens.filter(inside).map((token) =>
      svg("circle", { cx: across(token.formants[1]), cy: down(token.formants[0]), r: 2.5, onclick: () => token.recording && playToken(token) },
        svg("title", {}, `F1 ${token.formants[0]} Hz, F2 ${token.formants[1]} Hz`))));
  const name = ([unit, tokens], index) => {
    const [f1, f2] = [0, 1].map((n) => quantile(tokens.map((one) => one.formants[n]), 0.5));
    return svg("a", { href: address("unit", { name: unit.name }) },
      svg("text", { x: across(f2), y: down(f1) + 5, class: "centre", style: `fill: ${colour(index)}` }, unit.name));
  };
  return chart(600, 420, "Formant chart",
    [2500, 2000, 1500, 1000].map((f) => [svg("path", { d: `M${across(f)} 30V400`, class: "grid" }), svg("text", { x: across(f), y: 22 }, f)]),
    [300, 500, 700, 900].map((f) => [svg("path", { d: `M50 ${down(f)}H580`, class: "grid" }), svg("text", { x: 28, y: down(f) + 4 }, f)]),
    svg("text", { x: 560, y: 22 }, "F2, Hz"), svg("text", { x: 28, y: 400 }, "F1, Hz"),
    clouds.map(cloud), clouds.map(name));
}

function pitchRange(tokens) {
  const values = tokens.flatMap((one) => one.pitch).filter(Boolean);
  return values.length ? [0.85 * quantile(values, 0.02), 1.1 * quantile(values, 0.97)] : [75, 300];
}

function pitchChart(tokens, [low, high], index = 0) {
  const voiced = tokens.filter((one) => one.pitch.filter(Boolean).length > 3);
  if (!voiced.length) return html("p", {}, "No voiced token of this unit was measured, so it has no pitch contours.");
  const [across, up] = [scale(0, 100, 50, 590), scale(low, high, 175, 10)];
  const percents = [10, 25, 50, 75, 90];
  const line = (pitch, attributes) =>
    svg("polyline", { points: pitch.map((f, n) => (f ? `${across(percents[n])},${up(f)}` : "")).join(" "), ...attributes });
  const median = percents.map((_, n) => quantile(voiced.map((one) => one.pitch[n]).filter(Boolean), 0.5));
  return chart(600, 200, "Pitch contours",
    [0.1, 0.5, 0.9].map((share) => Math.round((low + share * (high - low)) / 10) * 10).map((f) =>
      [svg("path", { d: `M60 ${up(f)}H590`, class: "grid" }), svg("text", { x: 28, y: up(f) + 4 }, `${f} Hz`)]),
    percents.map((one) => svg("text", { x: across(one), y: 194 }, `${one}%`)),
    svg("g", { stroke: colour(index), class: "contours" }, voiced.map((one) => line(one.pitch)), line(median, { class: "median" })));
}

function trainingCurve(curve) {
  const values = curve.map(([, value]) => value);
  const [low, high, last] = [Math.min(...values), Math.max(...values), curve.at(-1)[0]];
  const [across, up] = [scale(1, last, 70, 970), scale(low, high, 165, 20)];
  return chart(1000, 200, "Training curve",
    svg("polyline", { class: "curve", points: curve.map(([n, value]) => `${across(n)},${up(value)}`).join(" ") }),
    [low, high].map((one) => svg("text", { x: 35, y: up(one) + 4 }, one.toFixed(2))),
    [[70, 1], [520, "iteration"], [970, last]].map(([x, text]) => svg("text", { x, y: 190 }, text)));
}

function phoneMatrix({ phones, units, cells }) {
  const width = 70 + 14 * units.length;
  const figure = chart(width, 40 + 14 * phones.length, "Units by phones",
    phones.map((phone, row) => [
      svg("text", { x: 56, y: 47 + 14 * row, class: "row" }, phone.slice(0, 12)),
      svg("path", { d: `M60 ${50 + 14 * row}H${width - 10}`, class: "grid" }),
    ]),
    units.map((unit, column) => svg("text", { transform: `translate(${70 + 14 * column} 32) rotate(-90)` }, unit.slice(0, 12))),
    cells.map(([row, column, share]) =>
      svg("rect", { x: 60 + 14 * column, y: 36 + 14 * row, width: 13, height: 13, opacity: share },
        svg("title", {}, `${units[column]}: ${Math.round(100 * share)}% ${phones[row]}`))));
  figure.style.width = `${1.3 * width}px`;
  return html("div", { class: "wide matrix" }, figure);
}
