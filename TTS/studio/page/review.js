// The step that reviews the clips. Each edit is sent as it is made, and again until it is saved.

import { call, dataset, element, loadClips, say, showAmount, showItems, showProblem } from "./common.js";

const RETRY_MILLISECONDS = 2000;

export function reviewStep({ language }) {
  const unsaved = new Map(); // from a clip's id to its correction
  let isSending = false;

  async function sendAll() {
    if (isSending) return;
    isSending = true;
    for (const [id, correction] of [...unsaved]) {
      try {
        await call("PUT", `clips/${id}`, { text: correction.text, kept: correction.kept });
        if (unsaved.get(id) === correction) unsaved.delete(id);
      } catch (error) {
        showProblem("review", `${error.message} Your edits wait in this tab to be saved.`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
    isSending = false;
    if (unsaved.size) return sendAll();
    showProblem("review", "");
    say("review-status", "All edits are saved.");
  }

  const list = new ClipList(element("list"), {
    language,
    addressesOf: (clip) => [`api/clips/${clip.id}/audio`],
    onChange: (clip) => {
      unsaved.set(clip.id, clip.correction);
      for (const known of dataset.clips) if (known.id === clip.id) known.correction = clip.correction;
      say("review-status", "Saving…");
      showAmount();
      sendAll();
    },
  });
  window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

  return async () => {
    await loadClips();
    for (const clip of dataset.clips) clip.correction = unsaved.get(clip.id) ?? clip.correction;
    showItems("notes", dataset.notes);
    list.show(dataset.clips);
    say("review-status", dataset.clips.length ? "" : "Nothing is recorded yet.");
  };
}
