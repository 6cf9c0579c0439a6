"use strict";

// Changes wait in the browser's storage, which all tabs share, until a run has applied them.
// Each has its time, so that the latest for a clip holds however the saved files are merged.
const data = JSON.parse(document.getElementById("data").textContent);
const clips = new Map(data.clips.map((clip) => [clip.id, clip]));
const applied = new Map(data.clips.map((clip) => [clip.id, clip.correction.changed ?? 0]));
const pending = {};
let isSaved = true;

const list = new ClipList(document.getElementById("list"), {
  language: data.language,
  addressesOf: (clip) => {
    const folders = ClipList.isKept(clip) ? ["wavs", "dropped"] : ["dropped", "wavs"];
    return folders.map((folder) => `${folder}/${clip.id}.wav`);
  },
  onChange: (clip) => {
    clip.correction.changed = Math.max(Date.now() / 1000, applied.get(clip.id) + 0.001);
    pending[clip.id] = clip.correction;
    isSaved = false;
    takeStoredChanges();
    storeChanges();
  },
});

function storedChanges() {
  try {
    const stored = JSON.parse(localStorage.getItem(data.storageKey)) ?? {};
    if (!Array.isArray(stored)) return stored;
    // A page of an earlier release stored a list without times. The folder's corrections come first.
    return Object.fromEntries(stored.map(({ id, after }) => [id, { ...after, changed: 1 }]));
  } catch {
    return {}; // The browser allows this page no storage.
  }
}

function takeStoredChanges() {
  for (const [id, correction] of Object.entries(storedChanges())) {
    const clip = clips.get(id);
    if (correction.changed <= (pending[id]?.changed ?? applied.get(id) ?? 0)) continue;
    pending[id] = correction;
    if (!clip) continue;
    clip.correction = correction;
    list.redraw(clip);
  }
  showSummary();
}

function storeChanges() {
  try {
    localStorage.setItem(data.storageKey, JSON.stringify(pending));
  } catch {
    window.onbeforeunload = () => (isSaved ? undefined : true);
  }
}

function showSummary() {
  const count = Object.keys(pending).filter((id) => clips.has(id)).length;
  document.getElementById("summary").textContent =
    list.summary + (count ? ` Changes not yet in the dataset: ${count}.` : "");
}

function save() {
  takeStoredChanges();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(pending, null, 1)], { type: "application/json" }));
  link.download = "corrections.json";
  link.click();
  isSaved = true;
}

document.getElementById("save").onclick = save;
document.onkeydown = (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "s") {
    event.preventDefault();
    save();
  }
};
window.onstorage = takeStoredChanges;
list.show(data.clips);
takeStoredChanges();
list.rows.firstElementChild?.focus({ preventScroll: true });
