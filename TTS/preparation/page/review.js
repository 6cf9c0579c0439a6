"use strict";

// Clips are added a page at a time, because a browser is slow with thousands of audio players.
const PAGE_SIZE = 100;

const data = JSON.parse(document.getElementById("data").textContent);
const list = document.getElementById("clips");
const filter = document.getElementById("filter");
const more = document.getElementById("more");

// Changes that no run has applied yet wait in the browser's storage, each with the correction that
// it replaces. Once the folder's correction is another one, the waiting change is out of date.
const corrections = { ...data.corrections };
let waiting = [];
let saved = true;

const same = (a, b) => a?.text === b?.text && a?.kept === b?.kept;
const textOf = (clip) => corrections[clip.id]?.text ?? clip.text;
const isKept = (clip) => (corrections[clip.id]?.kept ?? clip.kept) && textOf(clip) !== "";
const FILTERS = {
  all: () => true,
  kept: isKept,
  dropped: (clip) => !isKept(clip),
  changed: (clip) => clip.id in corrections,
};

function pendingIds() {
  return data.clips.map((c) => c.id).filter((id) => !same(corrections[id], data.corrections[id]));
}

function restoreChanges() {
  try {
    for (const change of JSON.parse(localStorage.getItem(data.storageKey)) ?? []) {
      if (same(change.before, data.corrections[change.id])) setCorrection(change.id, change.after);
    }
  } catch {
    // The browser allows this page no storage, so changes last until it is closed.
  }
}

function rememberChanges() {
  const changes = pendingIds().map((id) => ({ id, before: data.corrections[id], after: corrections[id] }));
  try {
    localStorage.setItem(data.storageKey, JSON.stringify(changes));
  } catch {
    window.onbeforeunload = () => (saved ? undefined : true);
  }
}

function setCorrection(id, correction) {
  if (correction && Object.keys(correction).length) corrections[id] = correction;
  else delete corrections[id];
}

function correct(clip, key, value) {
  const correction = { ...corrections[clip.id], [key]: value };
  if (value === clip[key]) delete correction[key];
  setCorrection(clip.id, correction);
  saved = false;
  rememberChanges();
  showSummary();
}

function showSummary() {
  const kept = data.clips.filter(isKept);
  const minutes = kept.reduce((sum, clip) => sum + clip.seconds, 0) / 60;
  const pending = pendingIds().length;
  document.getElementById("summary").textContent =
    `${kept.length} of ${data.clips.length} clips kept, ${minutes.toFixed(1)} minutes.` +
    (pending ? ` Changes not yet in the dataset: ${pending}.` : "");
}

function save() {
  const link = document.createElement("a");
  const content = JSON.stringify(corrections, null, 1);
  link.href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  link.download = "corrections.json";
  link.click();
  saved = true;
}

function makeRow(clip) {
  const row = document.getElementById("clip").content.firstElementChild.cloneNode(true);
  const [audio, keep, text] = ["audio", "input", "textarea"].map((tag) => row.querySelector(tag));
  const show = () => {
    keep.checked = isKept(clip);
    row.classList.toggle("dropped", !keep.checked);
    const labelled = clip.modelLabelled && clip.text && textOf(clip) === clip.text;
    row.querySelector(".heard").textContent = labelled
      ? "Model-labelled text"
      : clip.heard && `Heard: ${clip.heard}`;
  };
  const change = (key, value) => {
    correct(clip, key, value);
    show();
  };
  row.id = clip.id;
  row.setAttribute("aria-label", `Clip at ${clip.place}`);
  row.querySelector(".place").textContent = `${clip.place}, ${clip.seconds.toFixed(1)} s`;
  row.querySelector(".findings").textContent = clip.findings;
  audio.src = clip.audio;
  text.value = textOf(clip);
  show();

  let textBefore = text.value;
  text.onfocus = () => (textBefore = text.value);
  text.oninput = () => change("text", text.value.trim());
  keep.onchange = () => change("kept", keep.checked);
  audio.onplay = () => list.querySelectorAll("audio").forEach((a) => a === audio || a.pause());
  const textKeys = {
    Enter: () => row.focus(),
    Escape: () => {
      text.value = textBefore;
      text.oninput();
      row.focus();
    },
  };
  const rowKeys = {
    ArrowDown: () => {
      if (!row.nextElementSibling) showMore();
      row.nextElementSibling?.focus();
    },
    ArrowUp: () => row.previousElementSibling?.focus(),
    " ": () => (audio.paused ? audio.play() : audio.pause()),
    Enter: () => text.focus(),
    k: () => change("kept", true),
    d: () => change("kept", false),
  };
  row.onkeydown = (event) => {
    const keys = event.target === text ? textKeys : event.target === row ? rowKeys : {};
    const action = keys[event.key] ?? keys[event.key.toLowerCase()];
    if (action && !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing)) {
      event.preventDefault();
      action();
    }
  };
  return row;
}

function showMore() {
  list.append(...waiting.splice(0, PAGE_SIZE).map(makeRow));
  more.hidden = waiting.length === 0;
}

function showList() {
  waiting = data.clips.filter(FILTERS[filter.value]);
  list.replaceChildren();
  showMore();
}

filter.onchange = showList;
more.onclick = showMore;
document.getElementById("save").onclick = save;
document.onkeydown = (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "s") {
    event.preventDefault();
    save();
  }
};
restoreChanges();
showSummary();
showList();
list.firstElementChild?.focus({ preventScroll: true });
