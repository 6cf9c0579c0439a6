"use strict";

const element = (id) => document.getElementById(id);

let catalogue; // what api/voices answered
let request; // the AbortController of the speech that is being made

function show(message, isError = false) {
  element("status").textContent = message;
  element("status").classList.toggle("error", isError);
}

function showFailure(error) {
  if (error.name === "AbortError") return;
  // A TypeError is how fetch says that there was no answer.
  show(error instanceof TypeError ? "The server does not answer." : error.message, true);
}

async function call(path, options = {}) {
  const key = element("key").value;
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) {
    element("unlock").hidden = false;
    element("key").focus();
    throw new Error(key ? "That is not the server's API key." : "This server needs its API key.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function offer(id, options, isWorthShowing) {
  element(id).replaceChildren(...options);
  element(id).parentElement.hidden = !isWorthShowing;
}

function showChoicesOfVoice() {
  const { speakers, styles } = catalogue.voices[element("voice").selectedIndex];
  const usual = catalogue.defaults.speaker;
  const speakerOptions = speakers.map((name) => new Option(name, name, false, name === usual));
  const styleOptions = styles.map((name) => new Option(name, name));
  offer("speaker", speakerOptions, speakers.length > 1);
  offer("style", [new Option("Usual", ""), ...styleOptions], styles.length > 0);
}

function showValues() {
  const characters = [...element("text").value].length;
  const pitch = Number(element("pitch").value);
  element("count").textContent = `${characters} / ${catalogue.characters}`;
  element("count").classList.toggle("error", characters > catalogue.characters);
  element("speed-shown").textContent = `${element("speed").value}×`;
  element("pitch-shown").textContent = `${pitch > 0 ? "+" : ""}${pitch} semitones`;
}

async function loadVoices() {
  catalogue = await (await call("api/voices")).json();
  offer("voice", catalogue.voices.map(({ name }) => new Option(name, name)), true);
  element("speed").value = catalogue.defaults.speed;
  element("pitch").value = catalogue.defaults.pitch;
  showChoicesOfVoice();
  showValues();
  show("");
  element("unlock").hidden = true;
  element("speak").hidden = false;
  element("text").focus();
}

function stop() {
  request?.abort();
  element("player").pause();
  show("");
}

async function speak() {
  stop();
  request = new AbortController();
  show("Speaking…");
  const body = new URLSearchParams(new FormData(element("speak")));
  body.set("stream", "false"); // so that the downloaded file states its length
  const response = await call("api/tts", { method: "POST", body, signal: request.signal });
  const address = URL.createObjectURL(await response.blob());
  URL.revokeObjectURL(element("player").src);
  element("player").src = element("download").href = address;
  element("result").hidden = false;
  const warnings = JSON.parse(response.headers.get("X-TTS-Warnings") ?? "[]");
  show(["Ready.", ...warnings].join("\n"));
  // A browser may refuse to play by itself. The player's own button still works then.
  element("player").play().catch(() => {});
}

function onSubmit(id, action) {
  element(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action().catch(showFailure);
  });
}

onSubmit("unlock", loadVoices);
onSubmit("speak", speak);
element("stop").addEventListener("click", stop);
element("voice").addEventListener("change", showChoicesOfVoice);
element("speak").addEventListener("input", showValues);
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("speak").requestSubmit();
});
loadVoices().catch(showFailure);
