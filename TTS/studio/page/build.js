// The step that builds a voice, and then speaks with it and exports it.

import { tryOut } from "../server/try.js";
import { ask, call, dataset, element, loadClips, say, showProblem } from "./common.js";

const POLL_MILLISECONDS = 1500;
const FEWEST_MINUTES = 2;
const MOST_MINUTES = 30;

function inWords({ state, stage, failure, has_these_clips: hasTheseClips }) {
  const changed = hasTheseClips ? "" : " The clips have changed since it began.";
  return {
    none: "Building uses every core, and goes on if you close this tab.",
    running: `${stage}. You may close this tab.`,
    stopping: "Saving and stopping…",
    stopped: `The build is stopped.${changed || " It can go on where it was."}`,
    failed: `The build ended early.\n${failure}`,
    finished: `The build is finished.${changed}`,
  }[state];
}

function timeLeft(seconds) {
  if (seconds < 1) return "Finishing…";
  return seconds < 60 ? "Under a minute left." : `About ${Math.ceil(seconds / 60)} minutes left at most.`;
}

export function buildStep({ language, script, longest_text: longestText }) {
  let timer;

  async function refresh() {
    clearTimeout(timer);
    if (element("build-step").hidden) return;
    timer = setTimeout(refresh, POLL_MILLISECONDS);
    try {
      const build = await ask("GET", "build");
      showProblem("status", "");
      show(build);
      return build;
    } catch (error) {
      showProblem("status", error.message);
    }
  }

  function show(build) {
    const isBusy = ["running", "stopping"].includes(build.state);
    const canGoOn = ["stopped", "failed"].includes(build.state) && build.has_these_clips;
    say("build-status", inWords(build));
    element("building").hidden = !isBusy;
    element("order").hidden = isBusy;
    say("order-title", build.voice ? "Build another" : "Build a voice");
    say("start", canGoOn ? "Go on" : "Build");
    if (isBusy) {
      element("build-bar").value = 1 - build.seconds_left / (60 * build.minutes);
      say("time-left", timeLeft(build.seconds_left));
    }
    element("voice").hidden = !build.voice;
    if (build.voice) {
      say("judgement", [build.voice.summary, ...build.voice.held_back_by].join("\n"));
      say("voice-path", build.voice.path);
    }
  }

  async function order(method, body) {
    try {
      await call(method, "build", body);
      showProblem("build", "");
      element("build-title").focus(); // The button that had the focus is about to be hidden.
    } catch (error) {
      showProblem("build", error.message);
    }
    await refresh();
  }

  element("order").onsubmit = (event) => {
    event.preventDefault();
    const [minutes, speaker] = [Number(element("minutes").value), element("speaker").value];
    order("POST", { minutes, speaker, has_consent: element("consent").checked });
  };
  element("stop").onclick = () => order("DELETE");
  const parts = { form: element("try"), text: element("words"), status: element("try-status"), player: element("speech"), download: element("download") };
  const trying = tryOut(parts, (signal) => call("POST", "speech", { text: element("words").value }, signal));
  for (const button of document.querySelectorAll("[data-format]")) {
    const { format } = button.dataset;
    button.onclick = async () => {
      trying.show("Exporting…");
      try {
        const href = URL.createObjectURL(await (await call("POST", `exports/${format}`)).blob());
        Object.assign(document.createElement("a"), { href, download: `voice-${format}.zip` }).click();
        trying.show("");
      } catch (error) {
        trying.show(error.message, true);
      }
    };
  }
  Object.assign(element("words"), { lang: language, maxLength: longestText });
  element("record-more").hidden = script.length === 0;

  return async () => {
    await loadClips();
    element("minutes").value = Math.min(MOST_MINUTES, Math.max(FEWEST_MINUTES, Math.round(dataset.minutes)));
    const build = await refresh();
    if (!build?.credits) return;
    element("speaker").value = build.credits.speaker ?? "";
    element("consent").checked = "consent" in build.credits;
    if (build.state !== "finished" && build.has_these_clips) element("minutes").value = build.minutes;
  };
}
