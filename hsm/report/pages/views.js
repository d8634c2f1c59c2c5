// The views, which report.html and hsm-browse share. Each takes the values in the address.
let summary, measured;

const unitNamed = (name) => summary.units.find((one) => one.name === name);
const hintsOf = (name) => unitNamed(name)?.hints.join(" ") ?? "";
const unitLink = (unit) => link(unit.name, "unit", { name: unit.name });
const measuresOf = async () => new Map(Object.entries(await (measured ??= source.measures())));
const placeOf = (values) => ({ ...values, start: Number(values.start), end: Number(values.end) });
const placeLink = ({ recording, start, end, clip }) => link(`${recording} at ${clock(start)}`, "recording", { recording, start, end, clip });

function tokenList(tokens) {
  const rows = tokens.map((token) =>
    html("li", {},
      html("span", { class: "controls" }, button("▶", () => playToken(token), "Play it alone"), button("▶ in context", () => playToken(token, true))),
      placeLink(token),
      html("small", {}, `${Math.round(1000 * (token.end - token.start))} ms`, token.score && `, score ${token.score.toFixed(2)}`)));
  async function playAll() {
    for (const [index, row] of rows.entries()) {
      row.classList.add("playing");
      const finished = await playToken(tokens[index]);
      await new Promise((resolve) => setTimeout(resolve, 350 * finished));
      row.classList.remove("playing");
      if (!finished || playing || !row.isConnected) return;
    }
  }
  const controls = html("p", { class: "controls" }, button("▶ One after another", playAll), button("■", stopSound, "Stop"));
  return rows.length ? [controls, html("ol", { class: "tokens" }, rows)] : html("p", {}, "There is no sound to play.");
}

async function rename(parts, name) {
  say("Saving…");
  summary = await source.name(parts, name);
  measured = undefined;
  say("Saved, in the annotations and the report too.");
}

function nameForm(unit, after) {
  const isNamed = !unit.parts.includes(unit.name);
  const field = html("input", { value: isNamed ? unit.name : "", placeholder: unit.hints[0], size: 8, maxlength: 40, autocapitalize: "off", name: "name" });
  const save = async (parts, name) => {
    await rename(parts, name);
    after(name.normalize() || parts[0]);
  };
  const onsubmit = (event) => (event.preventDefault(), save(unit.parts, field.value.trim()));
  return html("form", { class: "controls", onsubmit },
    html("label", {}, "Name ", field), html("button", {}, "Save"),
    unit.parts.length > 1 && unit.parts.map((part) => button(`Take out ${part}`, () => save([part], ""))),
    html("small", {}, "Units with one name are merged; sil is silence."));
}

const unitFigures = (unit) =>
  figures([
    ...(unit.hints.length ? [["IPA hints", unit.hints.join("  ")]] : []),
    ["Tokens", unit.count.toLocaleString("en")],
    ["Of the speech", `${(100 * unit.share).toFixed(1)}%`],
    ["Median (10–90%)", `${unit.durations[1]} ms (${unit.durations[0]}–${unit.durations[2]})`],
  ]);

function go(view, values) {
  if (location.hash === address(view, values)) render();
  else location.hash = address(view, values);
}

// Shows what takes longer once it is there.
function later(work) {
  const place = html("div", {}, html("p", {}, "Measuring…"));
  reported(async () => place.replaceChildren(html("div", {}, await work())))();
  return place;
}

function inventory() {
  const most = summary.units[0]?.share;
  const hear = async (unit) => {
    const [token] = await source.tokens(unit.name);
    return token ? playToken(token) : say("There is no sound of this unit.");
  };
  return table(summary.units, [
    ["Unit", unitLink, (unit) => unit.name],
    ["IPA hints", (unit) => html("span", { class: "ipa" }, unit.hints.join(" ")), (unit) => unit.hints.join(" ")],
    ["Hear", (unit) => button("▶", () => hear(unit), `Play ${unit.name}`)],
    ["Share", (unit) => [html("span", { class: "bar", style: `width: ${(60 * unit.share) / most}px` }), ` ${(100 * unit.share).toFixed(1)}%`], (unit) => -unit.share],
    ["Tokens", (unit) => unit.count, (unit) => -unit.count],
    ["Median ms", (unit) => unit.durations[1], (unit) => unit.durations[1]],
  ], { text: (unit) => [unit.name, ...unit.parts, ...unit.hints].join(" "), placeholder: "Find a unit or IPA symbol", most: 1000 });
}

const views = {
  units: () => [
    html("p", { class: "lead" },
      `${lasting(summary.minutes)} of ${counted(summary.recordings, "recording")} were analysed, of which ${lasting(summary.spoken)} are speech. `,
      summary.discovered
        ? `A model found ${counted(summary.units.length, "unit")} in them, without a transcript. A unit may be a phone, a variant of one or part of one, and its IPA hints are guesses to check by ear. `
        : `Their transcripts have ${counted(summary.units.length, "phone")}. `,
      summary.skippedCount > 0 && link(`${counted(summary.skippedCount, "thing")} left out`, "run")),
    unitMap(summary.units),
    html("p", {}, "Units that sound alike lie together, and larger ones are commoner. Choose one to hear it."),
    section("Inventory", inventory(),
      source.live && summary.silenced.length > 0 &&
        html("p", { class: "controls" }, "Taken for silence:", summary.silenced.map((unit) => button(`Restore ${unit}`, () => rename([unit], "").then(render))))),
  ],

  async unit({ name, page = 0, order = "typical" }) {
    const unit = unitNamed(name);
    if (!unit) return views.units();
    const tokens = await source.tokens(name, Number(page), order === "typical");
    const turn = (text, values) => link(text, "unit", { name, order, ...values });
    const pages = html("p", { class: "controls" },
      order === "typical" ? turn("Put in order of time", { order: "time" }) : turn("Put the typical first", { order: "typical" }),
      page > 0 && turn("← Earlier page", { page: page - 1 }),
      `Page ${Number(page) + 1} of ${Math.ceil(unit.count / 24)}`,
      24 * (Number(page) + 1) < unit.count && turn("Next page →", { page: Number(page) + 1 }));
    return [
      html("h2", {}, unit.name, !unit.parts.includes(name) && html("small", {}, ` ${unit.parts.join(" + ")}`)),
      unitFigures(unit),
      source.live && summary.discovered && nameForm(unit, (named) => go("unit", { name: named })),
      html("p", {}, link("Compare with another unit", "compare", { a: name })),
      html("div", { class: "pair" },
        section(source.live ? "Tokens" : "Typical tokens", source.live && pages, tokenList(tokens)),
        later(async () => {
          const measures = await measuresOf();
          const own = measures.get(name) ?? [];
          return [section("Pitch", pitchChart(own, pitchRange(own))), unit.vowel && section("Formants", formantChart([unit], measures))];
        })),
    ];
  },

  async compare({ a, b }) {
    const first = unitNamed(a) ?? summary.units[0];
    const apart = (unit) => (unit === first ? Infinity : Math.hypot(unit.place[0] - first.place[0], unit.place[1] - first.place[1]));
    const pair = [first, unitNamed(b) ?? summary.units.toSorted((x, y) => apart(x) - apart(y))[0]];
    const tokens = await Promise.all(pair.map((unit) => source.tokens(unit.name)));
    const side = (unit, index) => {
      const onchange = (event) => go("compare", { a: pair[0].name, b: pair[1].name, ["ab"[index]]: event.target.value });
      const options = summary.units.map((one) => html("option", { value: one.name, selected: one === unit }, `${one.name}  ${one.hints.join(" ")}`));
      return html("div", {},
        html("h2", {}, html("select", { onchange, id: `side-${index}`, "aria-label": `Unit ${index + 1}`, style: `color: ${colour(index)}` }, options)),
        unitFigures(unit), tokenList(tokens[index].slice(0, 6)),
        later(async () => {
          const measures = await measuresOf();
          const [own, both] = [[unit], pair].map((units) => units.flatMap((one) => measures.get(one.name) ?? []));
          return pitchChart(own, pitchRange(both), index);
        }));
    };
    const merge = async () => {
      await rename(pair.flatMap((unit) => unit.parts), first.name);
      go("unit", { name: first.name });
    };
    return [
      html("div", { class: "pair" }, pair.map(side)),
      source.live && summary.discovered && html("p", {}, button(`Merge them, as ${first.name}`, merge)),
      pair.some((unit) => unit.vowel) && html("div", { class: "narrow" }, later(async () => formantChart(pair, await measuresOf()))),
    ];
  },

  vowels() {
    const drawn = html("div", { class: "narrow" });
    const boxes = summary.units.map((unit) => html("input", { type: "checkbox", checked: unit.vowel, onchange: draw }));
    function draw() {
      drawn.replaceChildren(later(async () => formantChart(summary.units.filter((_, n) => boxes[n].checked), await measuresOf())));
    }
    draw();
    return [
      html("h2", {}, "Vowels"),
      html("p", {}, "The formants in the middle of some tokens, of all speakers together. Each name stands at its unit's median."),
      drawn,
      html("p", { class: "controls" }, summary.units.map((unit, n) => html("label", {}, boxes[n], `${unit.name} `, html("small", {}, unit.hints[0])))),
    ];
  },

  async recordings() {
    const rows = await source.recordings();
    const open = ({ recording, clip }) => link(recording, "recording", { recording, clip });
    if (!source.live) {
      const columns = [["Recording", open], ["From", (one) => clock(one.start)], ["To", (one) => clock(one.end)]];
      return section("Some whole utterances", rows.length ? table(rows, columns) : html("p", {}, "This page holds no speech."));
    }
    return section("Recordings", table(rows, [
      ["Recording", open, (one) => one.recording],
      ["Length", (one) => clock(one.duration), (one) => one.duration],
      ["Speakers", (one) => one.speakers.join(", "), (one) => one.speakers[0]],
    ], { text: (one) => [one.recording, ...one.speakers].join(" "), placeholder: "Find a recording or speaker" }));
  },

  recording: (values) => timeline(placeOf(values), hintsOf),

  async search(values) {
    const query = placeOf(values);
    const hits = await source.search(query);
    return section("Where it is said again", html("p", { class: "controls" }, button("▶ The query", () => playToken(query)), placeLink(query)), tokenList(hits));
  },

  run() {
    const { scores, matrix, curve, skipped, skippedCount } = summary;
    const names = { nmi: "NMI", pnmi: "PNMI", f_score: "Boundary F", precision: "Precision", recall: "Recall", per: "Phone error rate" };
    return [
      section("Left out", skipped.length ? table(skipped, [["File or utterance", (row) => row[0]], ["Why", (row) => row[1]]]) : html("p", {}, "Nothing was left out."),
        skippedCount > skipped.length && html("p", {}, `And ${skippedCount - skipped.length} more, listed in the files skipped*.txt of data/target and decode.`)),
      scores && section("Scores against the reference",
        figures(Object.entries(names).map(([key, name]) => [name, `${scores[key]}%`])),
        html("p", {}, "Each column is a unit. The darker a cell, the more of that unit's time falls on the row's phone."), phoneMatrix(matrix)),
      curve.length > 0 && section("Training",
        html("p", {}, "How well the model fits the speech (the ELBO for one frame). It should rise and level off; it may step where training moves from a sample to all the speech."),
        trainingCurve(curve)),
    ];
  },
};

const TABS = { units: "Units", compare: "Compare", vowels: "Vowels", recordings: source.live ? "Recordings" : "Utterances", run: "The run" };
const PARENTS = { unit: "units", recording: "recordings", search: "recordings" };
let renders = 0;

async function render() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(views, asked) ? asked : "units";
  const [turn, old, focused] = [++renders, waveforms, document.activeElement.id];
  waveforms = [];
  stopSound();
  const tabs = Object.entries(TABS).map(([view, text]) => html("a", { href: address(view), "aria-current": view === (PARENTS[name] ?? name) && "page" }, text));
  document.querySelector("nav").replaceChildren(...tabs);
  const content = await views[name](Object.fromEntries(new URLSearchParams(query)));
  if (turn !== renders) return;
  const main = document.querySelector("main");
  main.replaceChildren(html("div", { "data-view": name }, content));
  old.forEach((one) => one.destroy());
  scrollTo(0, 0);
  if (turn > 1) (main.querySelector("[data-focus]") ?? document.getElementById(focused) ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", reported(render));
addEventListener("click", () => say(""), true);
await reported(async () => {
  summary = await source.summary();
  await render();
})();
