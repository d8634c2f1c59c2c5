// The source of the views in hsm-browse: its server.
async function ask(name, ...values) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(values) }).catch(() => {
    throw new Error("hsm-browse has stopped; start it again");
  });
  if (!response.ok) throw new Error(await response.text());
  return name === "sound" ? response.arrayBuffer() : response.json();
}

let listing;

const source = {
  live: true,
  summary: () => ask("summary"),
  measures: () => ask("measures"),
  tokens: (unit, page = 0, typical = true) => ask("tokens", unit, page, typical),
  recordings: () => (listing ??= ask("recordings")),
  search: ({ recording, start, end }) => ask("search", recording, start, end),
  name: (units, name) => ask("name", units, name),

  async extent({ recording }) {
    const listed = (await source.recordings()).find((one) => one.recording === recording);
    if (!listed) throw new Error(`this project has no recording ${recording}`);
    return {
      recording,
      start: 0,
      end: listed.duration,
      first: listed.first,
      outline: () => ask("outline", recording, listed.duration),
      tiers: (from, to) => ask("tiers", recording, from, to),
      sound: async (from, to) =>
        Float32Array.from(new Int16Array(await ask("sound", recording, from, to)), (x) => x / 32768),
    };
  },
};
