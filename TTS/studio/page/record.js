// The steps that record the script, and that list it.

import { ask, dataset, element, loadClips, say, showItems, showProblem, withText } from "./common.js";
import { Microphone } from "./microphone.js";
import { Outbox } from "./outbox.js";

const KEY_CLICK_MILLISECONDS = 200; // The sound of the key that starts a take is left out of it.
const SHORTEST_TAKE_SECONDS = 0.3;
const ROOM_TEST_SECONDS = 3;

const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function recordSteps({ script, language, key, longest_take: longestTake }) {
  let state = "idle"; // or "starting", "recording" or "testing"
  let position = 0;
  let last = null; // the newest take of this page
  let timeLimit;
  const player = new Audio();
  const outbox = new Outbox(key, (take, answer) => onSaved(take, answer).catch(() => {}));
  const microphone = new Microphone({
    onLevel: (decibels) => (element("level").value = Math.max(-60, Math.round(decibels))),
    onLost: () => {
      if (state === "recording") stop();
      showProblem("microphone", "The microphone has gone away. Plug it in, and record again.");
    },
  });

  function recordedSentences() {
    return new Set([...dataset.clips.filter(ClipList.isKept).map((clip) => clip.text), ...outbox.sentences]);
  }

  function goToUnrecorded(from) {
    const recorded = recordedSentences();
    const onward = script.map((_, offset) => (from + offset) % script.length);
    position = onward.find((index) => !recorded.has(script[index])) ?? position;
  }

  function show() {
    const recorded = recordedSentences();
    const isIdle = state === "idle";
    let remark = recorded.has(script[position]) ? " It is recorded, and a new take would replace it." : "";
    if (script.every((sentence) => recorded.has(sentence))) remark = " All are recorded, so go on to Build and try.";
    say("position", `Sentence ${position + 1} of ${script.length}.${remark}`);
    say("sentence", script[position]);
    say("take", state === "recording" ? "Stop" : "Record");
    for (const id of ["take", "sentence"]) element(id).classList.toggle("recording", state === "recording");
    element("play").disabled = element("again").disabled = !(isIdle && last);
    element("previous").disabled = element("next").disabled = !isIdle;
  }

  function enter(newState) {
    state = newState;
    show();
  }

  async function openMicrophone(newState) {
    enter(newState);
    player.pause();
    try {
      await microphone.open();
      showProblem("microphone", "");
      await wait(KEY_CLICK_MILLISECONDS);
      microphone.start();
      return true;
    } catch (error) {
      showProblem("microphone", error.message);
      enter("idle");
      return false;
    }
  }

  async function record() {
    if (!(await openMicrophone("starting"))) return;
    enter("recording");
    say("take-status", "Recording.");
    timeLimit = setTimeout(stop, 1000 * longestTake);
  }

  function stop() {
    clearTimeout(timeLimit);
    const samples = microphone.stop(longestTake);
    showItems("take-faults", []);
    if (samples.length < SHORTEST_TAKE_SECONDS * microphone.rate) {
      say("take-status", "That was too short to keep. Press once to record, and again to stop.");
    } else {
      const id = `take-${Date.now()}-${crypto.randomUUID().slice(0, 8)}`;
      last = { id, sentence: script[position], rate: microphone.rate, samples };
      say("take-status", "Saving…");
      outbox.add(last);
      goToUnrecorded(position);
    }
    enter("idle");
  }

  async function onSaved(take, { faults, has_speech: hasSpeech }) {
    await loadClips();
    const report = (found) => {
      if (take !== last) return; // The review shows the faults of earlier takes.
      const advice = found.length ? " Press R to try it again, or go on." : "";
      if (state === "idle") say("take-status", hasSpeech ? `Saved.${advice}` : "That take is left out.");
      showItems("take-faults", found);
    };
    if (!hasSpeech && take === last && state === "idle") position = script.indexOf(take.sentence);
    show();
    report(faults);
    if (!hasSpeech) return;
    const { heard, why_not: whyNot } = await ask("POST", `takes/${take.id}/reading`);
    say("unchecked", whyNot);
    if (heard) report([...faults, `“${take.sentence}” may be misread. A recogniser heard: ${heard}`]);
  }

  async function testTheRoom() {
    if (state !== "idle" || !(await openMicrophone("testing"))) return;
    say("room-status", `Stay silent for ${ROOM_TEST_SECONDS} seconds…`);
    await wait(1000 * ROOM_TEST_SECONDS);
    const samples = microphone.stop(ROOM_TEST_SECONDS);
    enter("idle");
    const answer = ask("POST", `room?rate=${microphone.rate}`, samples);
    say("room-status", await answer.then(({ verdict }) => verdict, (error) => error.message));
    element("take").focus();
  }

  function move(steps) {
    position = (position + steps + script.length) % script.length;
    show();
  }

  element("sentence").lang = element("sentences").lang = language;
  element("take").onclick = () => (state === "recording" ? stop() : state === "idle" && record());
  element("previous").onclick = () => move(-1);
  element("next").onclick = () => move(1);
  element("room").onclick = testTheRoom;
  element("play").onclick = () => {
    player.src = `api/clips/${last.id}/audio`;
    player.play().catch((error) => error.name === "AbortError" || say("take-status", "It can be played once it is saved."));
  };
  element("again").onclick = () => {
    position = script.indexOf(last.sentence);
    element("take").focus();
    record();
  };

  const BUTTON_OF_KEY = { " ": "take", p: "play", r: "again", arrowleft: "previous", arrowright: "next" };
  document.addEventListener("keydown", (event) => {
    const button = element(BUTTON_OF_KEY[event.key?.toLowerCase()]);
    if (!button || element("record-step").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
    // Space presses a button that was reached with Tab, as it does anywhere.
    if (event.key === " " && event.target.matches("button")) return;
    event.preventDefault();
    if (!event.repeat) button.click();
  });
  // After a click with the mouse, Space is to record, and not to press that button again.
  element("record-step").addEventListener("click", (event) => {
    if (event.detail && event.target.matches("button")) element("take").focus();
  });
  window.addEventListener("hashchange", () => state === "recording" && stop());
  window.addEventListener("beforeunload", (event) => {
    if (state === "recording" || outbox.wouldLoseTakes) event.preventDefault();
  });
  goToUnrecorded(0);
  show();

  return {
    async record() {
      show();
      await loadClips();
      show();
    },
    async script() {
      await loadClips();
      const recorded = recordedSentences();
      const items = script.map((sentence, index) => {
        const button = Object.assign(withText("button", sentence), { dir: "auto" });
        button.onclick = () => {
          position = index;
          location.hash = "record";
        };
        if (recorded.has(sentence)) button.append(Object.assign(withText("span", " Recorded"), { lang: "en" }));
        const item = document.createElement("li");
        item.append(button);
        return item;
      });
      element("sentences").replaceChildren(...items);
    },
  };
}
