// Typing a text and hearing it, on the server's page and in the studio.

// `fetchSpeech` takes an AbortSignal, and gives the response or throws an error to show.
// The player and the link to download share a parent, which is shown while they have speech.
export function tryOut({ form, text, status, player, download }, fetchSpeech) {
  const result = player.parentElement;
  let request;

  function show(message, isError = false) {
    status.textContent = message;
    status.classList.toggle("error", isError);
    if (message) (result.hidden ? status : result).scrollIntoView({ block: "nearest" });
  }

  function stop() {
    request?.abort();
    player.pause();
    show("");
  }

  async function speak() {
    stop();
    request = new AbortController();
    const { signal } = request;
    result.hidden = true; // What is there belongs to the last text.
    show("Speaking…");
    try {
      const response = await fetchSpeech(signal);
      const audio = await response.blob();
      URL.revokeObjectURL(player.src);
      player.src = download.href = URL.createObjectURL(audio);
      result.hidden = false;
      show(JSON.parse(response.headers.get("X-TTS-Warnings") ?? '["Ready."]').join("\n"));
      player.play().catch(() => {}); // A browser may refuse. The player's own button works then.
    } catch (error) {
      if (!signal.aborted) show(error.message, true);
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    speak();
  });
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  return { show, stop };
}
