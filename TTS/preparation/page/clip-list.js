"use strict";

// The list of clips to review, for the page in a prepared folder and for the studio.
// A clip has the text and the verdict that were found, and the user's `correction` over them.
class ClipList {
  // Clips are added a page at a time, because a browser is slow with thousands of audio players.
  static PAGE_SIZE = 100;

  static MARKUP = `
    <p class="quiet">
      On a clip: <kbd>↓</kbd> <kbd>↑</kbd> next and previous, <kbd>Space</kbd> play, <kbd>K</kbd> keep,
      <kbd>D</kbd> drop, <kbd>Enter</kbd> edit and finish editing, <kbd>Esc</kbd> undo the edit.
    </p>
    <label>Show
      <select id="filter">
        <option value="all">all clips</option>
        <option value="kept">kept clips</option>
        <option value="dropped">dropped clips</option>
        <option value="changed">your changes</option>
      </select>
    </label>
    <div id="clips"></div>
    <button id="more" type="button">Show more clips</button>`;

  static ROW_MARKUP = `
    <div class="controls">
      <audio controls preload="none"></audio>
      <label><input type="checkbox"> Keep</label>
      <span class="place quiet"></span>
      <strong class="edited">Edited</strong>
    </div>
    <div class="words">
      <div class="growing"><textarea rows="1" dir="auto" aria-label="Text of the clip"></textarea></div>
      <p class="findings"></p>
      <p class="heard quiet"></p>
    </div>`;

  static textOf = (clip) => clip.correction.text ?? clip.text;
  static isEdited = (clip) => "text" in clip.correction || "kept" in clip.correction;
  // To correct the text of a dropped clip is to want it back.
  static isKept = (clip) =>
    (clip.correction.kept ?? (clip.kept || this.textOf(clip) !== clip.text)) && this.textOf(clip) !== "";

  static FILTERS = {
    all: () => true,
    kept: this.isKept,
    dropped: (clip) => !this.isKept(clip),
    changed: this.isEdited,
  };

  #clips = [];
  #unshown = [];
  #redraws = new Map();

  // `addressesOf(clip)` gives the places to try for its audio. `onChange(clip)` follows each edit.
  constructor(parent, { language, addressesOf, onChange }) {
    Object.assign(this, { language, addressesOf, onChange });
    parent.innerHTML = ClipList.MARKUP;
    [this.filter, this.rows, this.more] = ["#filter", "#clips", "#more"].map((id) => parent.querySelector(id));
    this.filter.onchange = () => this.show(this.#clips);
    this.more.onclick = () => this.#showMore();
  }

  get summary() {
    const kept = this.#clips.filter(ClipList.isKept);
    const minutes = kept.reduce((sum, clip) => sum + clip.seconds, 0) / 60;
    return `${kept.length} of ${this.#clips.length} clips kept, ${minutes.toFixed(1)} minutes.`;
  }

  show(clips) {
    this.#clips = clips;
    this.#unshown = clips.filter(ClipList.FILTERS[this.filter.value]);
    this.#redraws.clear();
    this.rows.replaceChildren();
    this.#showMore();
  }

  // For a correction that came from elsewhere.
  redraw(clip) {
    this.#redraws.get(clip.id)?.();
  }

  #showMore() {
    this.rows.append(...this.#unshown.splice(0, ClipList.PAGE_SIZE).map((clip) => this.#makeRow(clip)));
    this.more.hidden = this.#unshown.length === 0;
  }

  #makeRow(clip) {
    const row = document.createElement("article");
    row.innerHTML = ClipList.ROW_MARKUP;
    const [audio, keep, text] = ["audio", "input", "textarea"].map((tag) => row.querySelector(tag));
    const redraw = () => {
      const words = ClipList.textOf(clip);
      if (text.value.trim() !== words) text.value = words;
      text.parentElement.dataset.text = text.value;
      keep.checked = ClipList.isKept(clip);
      row.classList.toggle("dropped", !keep.checked);
      row.querySelector(".edited").hidden = !ClipList.isEdited(clip);
      const isModelLabelled = clip.modelLabelled && clip.text && words === clip.text;
      row.querySelector(".heard").textContent = isModelLabelled
        ? "Model-labelled text"
        : clip.heard && `Heard: ${clip.heard}`;
    };
    const correct = (correction) => {
      clip.correction = correction;
      if (correction.text === clip.text) delete correction.text;
      if (correction.kept === clip.kept && !("text" in correction)) delete correction.kept;
      redraw();
      this.onChange(clip);
    };
    const setKept = (kept) => correct({ ...clip.correction, kept });

    Object.assign(row, { id: clip.id, tabIndex: 0 });
    row.setAttribute("aria-label", `Clip at ${clip.place}`);
    row.querySelector(".place").textContent = `${clip.place}, ${clip.seconds.toFixed(1)} s`;
    row.querySelector(".findings").textContent = clip.findings.join("\n");
    text.lang = this.language;
    this.#connectAudio(audio, clip, row.querySelector(".findings"));
    this.#redraws.set(clip.id, redraw);
    redraw();

    let beforeTheEdit = clip.correction;
    text.onfocus = () => (beforeTheEdit = clip.correction);
    text.oninput = () => {
      const { kept, ...rest } = clip.correction;
      correct({ ...rest, ...(kept ? { kept } : {}), text: text.value.trim() });
    };
    keep.onchange = () => setKept(keep.checked);
    const textKeys = {
      Enter: () => row.focus(),
      Escape: () => {
        correct({ ...beforeTheEdit });
        row.focus();
      },
    };
    const controlKeys = {
      ArrowDown: () => {
        if (!row.nextElementSibling) this.#showMore();
        row.nextElementSibling?.focus();
      },
      ArrowUp: () => row.previousElementSibling?.focus(),
      Enter: () => text.focus(),
      k: () => setKept(true),
      d: () => setKept(false),
    };
    const rowKeys = { ...controlKeys, " ": () => (audio.paused ? audio.play().catch(() => {}) : audio.pause()) };
    const onKey = (event) => {
      const keys = event.target === text ? textKeys : event.target === row ? rowKeys : controlKeys;
      const action = keys[event.key] ?? keys[event.key.toLowerCase()];
      if (action && !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing)) {
        event.preventDefault();
        action();
      }
    };
    row.addEventListener("keydown", onKey, { capture: true });
    // A browser keeps to itself the keys that are pressed on a player's own buttons.
    audio.addEventListener("play", () => document.activeElement === audio && row.focus());
    return row;
  }

  // A clip's file moves when it is kept or dropped, which may happen while this page is open.
  #connectAudio(audio, clip, findings) {
    const addresses = this.addressesOf(clip);
    let tries = 0;
    audio.src = addresses[0];
    audio.onplay = () => this.rows.querySelectorAll("audio").forEach((other) => other === audio || other.pause());
    audio.onplaying = () => (tries = 0);
    audio.onerror = () => {
      if (++tries >= addresses.length) {
        findings.textContent = "This clip's audio cannot be loaded. Reload the page.";
        return;
      }
      addresses.push(addresses.shift());
      audio.src = addresses[0];
      audio.play().catch(() => {});
    };
  }
}
