// What all the steps share: calls to the server, messages about problems, and the list of clips.

export const element = (id) => document.getElementById(id);

export function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// A screen reader would repeat a status each time that it is set.
export function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function showItems(id, texts) {
  element(id).replaceChildren(...texts.map((text) => withText("li", text)));
  element(id).hidden = texts.length === 0;
}

// Each subject has at most one problem, and an empty message takes it away.
export function showProblem(subject, message) {
  const shown = element(`${subject}-problem`);
  if (shown?.textContent === message) return;
  shown?.remove();
  if (message) element("problems").append(Object.assign(withText("p", message), { id: `${subject}-problem`, className: "problem" }));
}

export async function call(method, path, body, signal) {
  const isAudio = body instanceof Float32Array;
  const headers = body ? { "Content-Type": isAudio ? "application/octet-stream" : "application/json" } : {};
  let response;
  try {
    response = await fetch(`api/${path}`, { method, headers, signal, body: isAudio ? body : JSON.stringify(body) });
  } catch {
    throw new Error("The studio does not answer. Start it again with the same command.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (...request) => (await call(...request)).json();

// What so many minutes of speech are enough for, from the most down.
const AMOUNTS = [
  [30, "That is plenty."],
  [5, "That is enough for a good voice. More makes it a little better."],
  [1, "That is enough for a first voice. Five minutes make a better one."],
  [0, "One minute is enough for a first voice, and five for a good one."],
];

export const dataset = { clips: [], notes: [], minutes: 0 };

export async function loadClips() {
  Object.assign(dataset, await ask("GET", "clips"));
  showAmount();
}

export function showAmount() {
  const kept = dataset.clips.filter(ClipList.isKept);
  dataset.minutes = kept.reduce((sum, clip) => sum + clip.seconds, 0) / 60;
  const [, enoughFor] = AMOUNTS.find(([minutes]) => dataset.minutes >= minutes);
  const shownMinutes = (Math.floor(10 * dataset.minutes) / 10).toFixed(1);
  element("amount-bar").value = dataset.minutes;
  say("amount-text", `${shownMinutes} minutes of speech in ${kept.length} ${kept.length === 1 ? "clip" : "clips"}. ${enoughFor}`);
}
