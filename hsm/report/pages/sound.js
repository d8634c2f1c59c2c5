// Web Audio, because an audio element cannot start and stop within a 50 ms unit.
const RATE = 16000;
const CONTEXT = 0.6; // seconds on each side of a token
const FADE = 0.004;
let audio, playing;

const peakOf = (samples) => samples.reduce((peak, one) => Math.max(peak, Math.abs(one)), 0.003);

function stopSound() {
  const stopped = playing;
  playing = undefined;
  stopped?.stop();
}

// Plays so many seconds of the samples; resolves to whether it came to their end.
async function play(samples, offset = 0, length = samples.length / RATE - offset) {
  audio ??= new AudioContext();
  await audio.resume();
  stopSound();
  const buffer = new AudioBuffer({ length: Math.max(samples.length, 1), sampleRate: RATE });
  buffer.copyToChannel(samples, 0);
  const [now, gain] = [audio.currentTime + 0.02, 0.8 / peakOf(samples)];
  const fader = new GainNode(audio, { gain: 0 });
  fader.gain.setValueAtTime(0, now).linearRampToValueAtTime(gain, now + FADE);
  fader.gain.setValueAtTime(gain, now + length - FADE).linearRampToValueAtTime(0, now + length);
  const node = (playing = new AudioBufferSourceNode(audio, { buffer }));
  node.connect(fader).connect(audio.destination);
  node.start(now, offset, length);
  await new Promise((resolve) => node.addEventListener("ended", resolve));
  const finished = playing === node;
  if (finished) playing = undefined;
  return finished;
}

async function playToken(token, inContext) {
  const extent = await source.extent(token);
  const start = Math.max(token.start - CONTEXT, extent.start);
  const samples = await extent.sound(start, Math.min(token.end + CONTEXT, extent.end, start + 60));
  return inContext ? play(samples) : play(samples, token.start - start, token.end - token.start);
}

// A wide-band spectrogram of 0 to 8 kHz, as phoneticians read it.
function drawSpectrogram(canvas, samples) {
  const [size, span, range] = [256, 96, 55];
  canvas.height = size / 2;
  canvas.width = Math.min(Math.ceil(samples.length / 16), 1400) || 1;
  const taper = Float32Array.from({ length: span }, (_, n) => Math.sin((Math.PI * (n + 0.5)) / span) ** 2);
  const levels = new Float32Array(canvas.width * canvas.height);
  for (let x = 0; x < canvas.width; x++) {
    const [real, imaginary] = [new Float32Array(size), new Float32Array(size)];
    const first = Math.round(((x + 0.5) / canvas.width) * samples.length - span / 2);
    taper.forEach((weight, n) => (real[n] = weight * ((samples[first + n] ?? 0) - 0.97 * (samples[first + n - 1] ?? 0))));
    transform(real, imaginary);
    for (let y = 0; y < canvas.height; y++) {
      const bin = REVERSED[canvas.height - 1 - y];
      levels[y * canvas.width + x] = 10 * Math.log10(real[bin] ** 2 + imaginary[bin] ** 2 + 1e-14);
    }
  }
  const top = levels.reduce((a, b) => Math.max(a, b), -60);
  const picture = new ImageData(canvas.width, canvas.height);
  levels.forEach((level, index) => (picture.data[4 * index + 3] = 255 * (1 - (top - level) / range)));
  canvas.getContext("2d").putImageData(picture, 0, 0);
}

const REVERSED = Array.from({ length: 256 }, (_, n) => parseInt([...n.toString(2).padStart(8, "0")].reverse().join(""), 2));

// The FFT in place, which leaves the bins in bit-reversed order.
function transform(real, imaginary) {
  for (let half = real.length / 2; half >= 1; half /= 2) {
    for (let k = 0; k < half; k++) {
      const [cos, sin] = [Math.cos((Math.PI * k) / half), -Math.sin((Math.PI * k) / half)];
      for (let low = k; low < real.length; low += 2 * half) {
        const high = low + half;
        const a = real[low] - real[high];
        const b = imaginary[low] - imaginary[high];
        real[low] += real[high];
        imaginary[low] += imaginary[high];
        real[high] = a * cos - b * sin;
        imaginary[high] = a * sin + b * cos;
      }
    }
  }
}
