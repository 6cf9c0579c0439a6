// Takes wait in the browser's storage until the studio has them on disk, so that a stopped server,
// a full disk or a reload loses none.

import { ask, showProblem } from "./common.js";

const RETRY_MILLISECONDS = 2000;

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

export class Outbox {
  #waiting = [];
  #notStored = new Set(); // the ids of takes that only this page's memory holds
  #isSending = false;
  #database;

  // `onSaved(take, answer)` is called once the studio has a take.
  constructor(folderKey, onSaved) {
    Object.assign(this, { folderKey, onSaved });
    const opening = indexedDB.open(`tts-studio-${folderKey}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "id" });
    this.#database = finished(opening);
    this.#inStore((store) => store.getAll()).then((takes) => {
      this.#waiting.unshift(...takes);
      this.#send();
    }, () => {});
  }

  get sentences() {
    return this.#waiting.map((take) => take.sentence);
  }

  get wouldLoseTakes() {
    return this.#notStored.size > 0;
  }

  async add(take) {
    this.#notStored.add(take.id);
    this.#waiting.push(take);
    await this.#inStore((store) => store.put(take)).then(() => this.#notStored.delete(take.id), () => {});
    this.#send();
  }

  async #inStore(action) {
    const transaction = (await this.#database).transaction("takes", "readwrite");
    const request = action(transaction.objectStore("takes"));
    await finished(transaction);
    return request.result;
  }

  // In the order of recording, since a later take of a sentence replaces an earlier one.
  async #send() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#waiting.length) {
      const [take] = this.#waiting;
      const query = new URLSearchParams({ rate: take.rate, sentence: take.sentence, key: this.folderKey });
      try {
        const answer = await ask("PUT", `takes/${take.id}?${query}`, take.samples);
        await this.#inStore((store) => store.delete(take.id)).catch(() => {});
        this.#waiting.shift();
        this.#notStored.delete(take.id);
        showProblem("outbox", "");
        this.onSaved(take, answer);
      } catch (error) {
        const count = this.#waiting.length === 1 ? "One take waits" : `${this.#waiting.length} takes wait`;
        const where = this.wouldLoseTakes ? "in this tab, which must stay open," : "in this browser";
        showProblem("outbox", `${error.message} ${count} ${where} to be saved.`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
    this.#isSending = false;
  }
}
