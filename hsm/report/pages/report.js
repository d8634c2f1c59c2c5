// The source of the views in report.html: data and clips that are in the file itself.
const data = JSON.parse(document.getElementById("data").textContent);

const source = {
  live: false,
  summary: async () => data.summary,
  measures: async () => data.measures,
  tokens: async (unit) => (Object.hasOwn(data.tokens, unit) ? data.tokens[unit] : []),
  recordings: async () => data.clips.flatMap((one, clip) => (one.whole ? [{ ...one, clip }] : [])),

  // What can be shown around a place.
  async extent({ clip }) {
    const { recording, start, end, tiers, sound } = data.clips[clip];
    const decoded = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(
      Uint8Array.from(atob(sound), (letter) => letter.charCodeAt(0)).buffer,
    );
    const at = (time) => Math.max(Math.round((time - start) * RATE), 0);
    return {
      recording,
      start,
      end,
      tiers: async () => tiers,
      sound: async (from, to) => decoded.getChannelData(0).slice(at(from), at(to)),
    };
  },
};
