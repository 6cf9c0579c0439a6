// Calls to the server, with the API key that was typed in this tab.

export const element = (id) => document.getElementById(id);

const KEY_CHARACTERS = /^[!-~]*$/; // No server takes others, and no header can carry them.

element("key").value = sessionStorage.getItem("key") ?? "";
element("key").addEventListener("input", () => sessionStorage.setItem("key", element("key").value));

function askForKey(message) {
  element("unlock").hidden = false;
  element("key").focus();
  return new Error(message);
}

export async function call(path, options = {}) {
  const key = element("key").value.trim();
  const refusal = key ? "That is not the server's API key." : "This server needs its API key.";
  if (!KEY_CHARACTERS.test(key)) throw askForKey(refusal);
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401) throw askForKey(refusal);
  if (!response.ok) throw new Error(await response.text());
  return response;
}
