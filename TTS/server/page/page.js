// The server's page: it offers the voices, and remembers what was typed and chosen in this tab.

import { call, element } from "./server.js";
import { tryOut } from "./try.js";

const form = element("speak");
let catalogue; // what api/voices answered

const settings = () => Object.fromEntries(new FormData(form));

function offer(id, names, wanted, isWorthShowing) {
  element(id).replaceChildren(...names.map((name) => new Option(name || "Usual", name, false, name === wanted)));
  element(id).parentElement.hidden = !isWorthShowing;
}

// Each wanted choice is kept if the server offers it.
function showChoices(wanted) {
  offer("voice", catalogue.voices.map(({ name }) => name), wanted.voice, true);
  const { speakers, styles } = catalogue.voices[element("voice").selectedIndex];
  const speaker = speakers.includes(wanted.speaker_id) ? wanted.speaker_id : catalogue.defaults.speaker;
  offer("speaker", speakers, speaker, speakers.length > 1);
  offer("style", ["", ...styles], wanted.style_wav, styles.length > 0);
}

function showAndRememberValues() {
  const characters = [...element("text").value].length;
  const pitch = Number(element("pitch").value);
  element("count").textContent = `${characters} / ${catalogue.characters}`;
  element("count").classList.toggle("error", characters > catalogue.characters);
  element("speed-shown").textContent = `${element("speed").value}×`;
  element("pitch-shown").textContent = `${pitch > 0 ? "+" : ""}${pitch} semitones`;
  sessionStorage.setItem("settings", JSON.stringify(settings()));
}

async function loadVoices() {
  const latest = await (await call("api/voices")).json();
  if (JSON.stringify(latest) !== JSON.stringify(catalogue)) {
    catalogue = latest;
    const wanted = { text: "", ...catalogue.defaults, ...JSON.parse(sessionStorage.getItem("settings")) };
    for (const id of ["text", "speed", "pitch"]) element(id).value = wanted[id];
    showChoices(wanted);
    showAndRememberValues();
  }
  element("unlock").hidden = true;
  form.hidden = false;
}

// The server may have been started again, with other voices.
async function fetchSpeech(signal) {
  const asked = settings();
  await loadVoices();
  const gone = ["voice", "speaker_id", "style_wav"].find((name) => asked[name] && asked[name] !== settings()[name]);
  if (gone) throw new Error(`The server no longer has “${asked[gone]}”. Check the choices, and speak again.`);
  return call("api/tts", { method: "POST", body: new URLSearchParams(settings()), signal });
}

const parts = { text: element("text"), status: element("status"), player: element("player"), download: element("download") };
const { show, stop } = tryOut({ form, ...parts }, fetchSpeech);

async function start() {
  try {
    await loadVoices();
    show("");
    element("text").focus();
  } catch (error) {
    show(error.message, true);
  }
}

element("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
element("stop").addEventListener("click", stop);
element("voice").addEventListener("input", () => showChoices(settings()));
form.addEventListener("input", showAndRememberValues);
window.addEventListener("focus", () => loadVoices().catch(() => {})); // Speaking shows any failure.
start();
