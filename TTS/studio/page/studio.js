// Starts the page, and shows the step that its address names.

import { buildStep } from "./build.js";
import { ask, element, loadClips, showProblem } from "./common.js";
import { recordSteps } from "./record.js";
import { reviewStep } from "./review.js";

async function start() {
  const studio = await ask("GET", "studio");
  await loadClips();
  // Each step is a function that brings it up to date. A prepared folder has no script to record.
  const steps = { ...(studio.script.length ? recordSteps(studio) : {}), review: reviewStep(studio), build: buildStep(studio) };
  element("folder").textContent = studio.folder;

  async function showStep() {
    const asked = location.hash.slice(1);
    const current = Object.hasOwn(steps, asked) ? asked : Object.keys(steps)[0];
    for (const link of document.querySelectorAll("nav a")) {
      const name = link.hash.slice(1);
      link.hidden = !(name in steps);
      link.ariaCurrent = name === current ? "step" : null;
      element(`${name}-step`).hidden = name !== current;
    }
    element(`${current}-title`).focus();
    try {
      await steps[current]();
      showProblem("page", "");
    } catch (error) {
      showProblem("page", error.message);
    }
  }

  window.onhashchange = showStep;
  await showStep();
  navigator.locks.request("studio", { ifAvailable: true }, (lock) => {
    element("other-tab").hidden = lock !== null;
    return lock && new Promise(() => {}); // It is held until the tab closes.
  });
}

start().catch((error) => showProblem("page", error.message));
