// Web Audio, because an audio element cannot start and stop within a 50 ms unit.
const FADE = 0.004;
let context, playing;

async function play(control) {
  context ??= new AudioContext();
  const encoded = control.closest("[data-sound]").dataset.sound.split(",")[1];
  const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  const buffer = await context.decodeAudioData(bytes.buffer);
  await context.resume();
  const start = Number(control.dataset.start);
  const length = Number(control.dataset.end ?? buffer.duration) - start;
  const now = context.currentTime + 0.02;
  const fader = new GainNode(context, { gain: 0 });
  fader.gain.setValueAtTime(0, now).linearRampToValueAtTime(1, now + FADE);
  fader.gain.setValueAtTime(1, now + length - FADE).linearRampToValueAtTime(0, now + length);
  playing?.stop();
  playing = new AudioBufferSourceNode(context, { buffer });
  playing.connect(fader).connect(context.destination);
  playing.onended = () => control.classList.remove("playing");
  control.classList.add("playing");
  playing.start(now, start, length);
}

document.addEventListener("click", ({ target }) => {
  const dot = target.closest("[data-unit]");
  const row = dot && document.getElementById("unit-" + dot.dataset.unit);
  const control = row ? row.querySelector("button") : target.closest("[data-start]");
  if (control) play(control);
  else row?.scrollIntoView({ block: "center" });
});
