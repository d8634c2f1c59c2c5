// A recording, or a clip of one: waveform, spectrogram and tiers, to zoom, select and play.
const [NARROWEST, WIDEST] = [0.1, 60]; // seconds in view
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
let waveforms = [];

function waveform(height) {
  const container = html("div");
  const options = { container, height, interact: false, cursorWidth: 0, normalize: true, waveColor: "#17629b" };
  const surfer = WaveSurfer.create(options);
  waveforms.push(surfer);
  return [container, (peaks, duration) => surfer.load("", [peaks], duration)];
}

async function timeline(place, hintsOf) {
  const extent = await source.extent(place);
  const [wave, drawWave] = waveform(90);
  const spectrogram = html("canvas", { role: "img", "aria-label": "Spectrogram, 0 to 8 kHz" });
  const [tiers, ruler, chosen, marker] = ["tiers", "ruler", "selection", "selection"].map((name) => html("div", { class: name }));
  const readout = html("output");
  const search = html("a", { class: "button" }, "Search for it");
  let view, segments = [], selection = place.end > place.start ? [place.start, place.end] : undefined;

  const stretch = (element, [start, end], [from, to] = view) => {
    element.style.left = `${(100 * (Math.max(start, from) - from)) / (to - from)}%`;
    element.style.width = `${(100 * Math.max(Math.min(end, to) - Math.max(start, from), 0)) / (to - from)}%`;
    return element;
  };

  function select(span) {
    selection = span;
    chosen.hidden = !span;
    search.hidden = !span || !source.live;
    readout.textContent = span ? `${clock(span[0])} to ${clock(span[1])}, ${Math.round(1000 * (span[1] - span[0]))} ms` : "Drag to select.";
    if (!span) return;
    stretch(chosen, span);
    const values = { recording: extent.recording, start: span[0].toFixed(2), end: span[1].toFixed(2) };
    search.href = address("search", values);
    history.replaceState(null, "", address("recording", { ...values, clip: place.clip }));
  }

  async function show(middle, width) {
    width = clamp(width, NARROWEST, Math.min(WIDEST, extent.end - extent.start));
    const start = Math.max(Math.min(middle - width / 2, extent.end - width), extent.start);
    const asked = (view = [start, start + width]);
    const [samples, own] = await Promise.all([extent.sound(...asked), extent.tiers(...asked)]);
    if (view !== asked) return;
    drawWave(samples, width);
    drawSpectrogram(spectrogram, samples);
    const cell = ([from, to, label]) =>
      stretch(html("span", { class: "segment", title: `${label} ${hintsOf(label)}`, onclick: () => (select([from, to]), playSelection()) },
        label === "sil" ? "" : label), [from, to]);
    const inView = ([from, to]) => to > start && from < start + width;
    segments = own[0]?.segments ?? [];
    tiers.replaceChildren(...own.map(({ name, segments: all }) =>
      html("div", {}, html("small", {}, name), html("div", { class: "tier" }, all.filter(inView).map(cell)))));
    ruler.replaceChildren(...[0, 0.5, 1].map((share) => html("small", {}, clock(start + share * width))));
    stretch(marker, view, [extent.start, extent.end]);
    select(selection);
  }

  const [middle, width] = [() => (view[0] + view[1]) / 2, () => view[1] - view[0]];
  const pan = (share) => show(middle() + share * width(), width());
  const zoom = (factor) => {
    const centre = selection && (selection[0] + selection[1]) / 2;
    return show(centre > view[0] && centre < view[1] ? centre : middle(), factor * width());
  };
  const playSelection = async () => (selection ? playToken({ ...place, start: selection[0], end: selection[1] }) : playView());
  const playView = async () => play(await extent.sound(...view));

  async function step(forwards) {
    const edge = selection?.[0] ?? view[0] - 1e-3;
    const next = forwards ? segments.find(([from]) => from > edge + 1e-6) : segments.findLast(([from]) => from < edge - 1e-6);
    if (!next) return pan(forwards ? 0.5 : -0.5);
    select(next.slice(0, 2));
    if (next[0] < view[0] || next[1] > view[1]) await show(next[0], width());
    return playSelection();
  }

  const keys = {
    " ": () => (playing ? stopSound() : playSelection()),
    ArrowLeft: () => step(false),
    ArrowRight: () => step(true),
    PageUp: () => pan(-0.8),
    PageDown: () => pan(0.8),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    Escape: () => select(undefined),
  };
  function onkeydown(event) {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.shiftKey && event.key === "ArrowRight" && selection) {
      return select([selection[0], segments.find(([, to]) => to > selection[1] + 1e-6)?.[1] ?? selection[1]]);
    }
    return keys[event.key]();
  }

  const timeAt = (event, [from, to]) => {
    const box = event.currentTarget.getBoundingClientRect();
    return from + (to - from) * clamp((event.clientX - box.left) / box.width, 0, 1);
  };
  let anchor;
  const signal = html("div", {
    class: "signal",
    onpointerdown: (event) => {
      anchor = timeAt(event, view);
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => {
      const span = [anchor, timeAt(event, view)].sort((a, b) => a - b);
      if (anchor !== undefined) stretch(chosen, span).hidden = false;
    },
    onpointerup: (event) => {
      const span = [anchor, timeAt(event, view)].sort((a, b) => a - b);
      anchor = undefined;
      select(span[1] - span[0] > 0.01 ? span : undefined);
    },
  }, wave, spectrogram, chosen);

  let overview;
  if (extent.outline) {
    const [outline, drawOutline] = waveform(36);
    const onclick = (event) => show(timeAt(event, [extent.start, extent.end]), width());
    overview = html("div", { class: "signal outline", title: "The whole recording; click to go there", onclick }, outline, marker);
    reported(async () => drawOutline(await extent.outline(), extent.end))();
  }

  const length = selection && selection[1] - selection[0];
  const legible = innerWidth / 500; // seconds in which a unit has room for its name
  await (selection ? show(selection[0] + length / 2, Math.max(legible, 2 * length)) : extent.outline ? show(extent.first + legible, 2 * legible) : show(0, WIDEST));
  return [
    html("h2", {}, extent.recording),
    overview,
    html("p", { class: "controls" },
      button("▶ Selection", playSelection), button("▶ All in view", playView), button("■", stopSound, "Stop"),
      button("←", () => pan(-0.8), "Earlier"), button("→", () => pan(0.8), "Later"),
      button("+", () => zoom(0.5), "Zoom in"), button("−", () => zoom(2), "Zoom out"), readout, search),
    html("div", { class: "timeline", tabindex: 0, role: "group", "aria-label": "Time line", onkeydown, "data-focus": "" }, ruler, signal, tiers),
    html("p", {}, "Click a segment to hear it. Keys: ← → step through the segments, Shift → takes in the next, Space plays, + − zoom, Page Up and Page Down move."),
  ];
}
