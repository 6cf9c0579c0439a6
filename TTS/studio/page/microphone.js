// The microphone as raw samples, with the browser's own processing turned off.

const RAW = { autoGainControl: false, noiseSuppression: false, echoCancellation: false };
const METER_FALL_DB_PER_SECOND = 30;
const REFUSALS = {
  NotAllowedError: "The browser may not use the microphone. Allow it beside the address bar, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Close other programs that use it, and try again.",
};

export class Microphone {
  #context = null;
  #blocks = null; // while it records
  #levelDb = -Infinity;

  // `onLevel(dB)` gets the falling peak, and `onLost()` is called if the microphone goes away.
  constructor({ onLevel, onLost }) {
    Object.assign(this, { onLevel, onLost });
  }

  async open() {
    if (this.#context) return;
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    } catch (error) {
      throw new Error(REFUSALS[error.name] ?? `The microphone cannot be used: ${error.message}`);
    }
    const context = new AudioContext();
    await context.audioWorklet.addModule("page/capture.js");
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const capture = new AudioWorkletNode(context, "capture", mono);
    context.createMediaStreamSource(stream).connect(capture);
    await context.resume();
    stream.getAudioTracks()[0].onended = () => {
      this.onLost();
      this.#context = null;
      context.close();
    };
    capture.port.onmessage = ({ data }) => this.#take(data);
    this.#context = context;
    this.rate = context.sampleRate;
  }

  start() {
    this.#blocks = [];
  }

  stop(mostSeconds) {
    const samples = new Float32Array(this.#blocks.reduce((sum, block) => sum + block.length, 0));
    let filled = 0;
    for (const block of this.#blocks) {
      samples.set(block, filled);
      filled += block.length;
    }
    this.#blocks = null;
    return samples.slice(0, mostSeconds * this.rate);
  }

  #take(block) {
    this.#blocks?.push(block);
    const peak = block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    const fallen = this.#levelDb - (METER_FALL_DB_PER_SECOND * block.length) / this.rate;
    this.#levelDb = Math.max(20 * Math.log10(peak), fallen);
    this.onLevel(this.#levelDb);
  }
}
