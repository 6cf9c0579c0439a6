// Runs on the browser's audio thread, and hands each block of samples to the page untouched.
class Capture extends AudioWorkletProcessor {
  process([channels]) {
    if (channels.length) this.port.postMessage(channels[0]);
    return true;
  }
}

registerProcessor("capture", Capture);
