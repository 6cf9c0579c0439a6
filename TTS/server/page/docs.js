// Shows each route of openapi.json with its fields, and sends its example.

import { call, element } from "./server.js";

const withText = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

// A GET lists its fields as parameters, and a POST as the properties of its body.
function fieldsOf({ parameters = [], requestBody }) {
  const body = requestBody?.content["application/json"];
  if (body) return { ...body.schema, example: body.example };
  const each = (key) => Object.fromEntries(parameters.filter((p) => key in p).map((p) => [p.name, p[key]]));
  return { properties: each("schema"), example: each("example"), required: parameters.filter((p) => p.required).map((p) => p.name) };
}

function inWords(field, isRequired) {
  const kinds = (field.anyOf ?? [field]).filter(({ type }) => type !== "null").flatMap((kind) => kind.enum ?? kind.const ?? kind.type);
  const need = isRequired ? "; required" : field.default == null ? "" : `; by default ${field.default}`;
  return `${field.description ?? ""} (${kinds.join(" or ")}${need})`;
}

function send(method, path, fields) {
  if (method === "GET") return call(`.${path}?${new URLSearchParams(JSON.parse(fields))}`);
  return call(`.${path}`, { method, body: fields, headers: { "Content-Type": "application/json" } });
}

function routeView(method, path, operation) {
  const view = element("route").content.firstElementChild.cloneNode(true);
  const [fields, answer, player] = ["textarea", "pre", "audio"].map((tag) => view.querySelector(tag));
  const { properties, required = [], example } = fieldsOf(operation);
  view.querySelector("summary").textContent = `${method} ${path}`;
  view.querySelector(".description").textContent = operation.description;
  for (const [name, field] of Object.entries(properties)) {
    view.querySelector("dl").append(withText("dt", name), withText("dd", inWords(field, required.includes(name))));
  }
  fields.value = JSON.stringify(example, null, 1);
  fields.parentElement.hidden = Object.keys(properties).length === 0;
  view.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    player.pause();
    player.hidden = true;
    try {
      const response = await send(method, path, fields.value);
      const body = await response.blob();
      player.hidden = !body.type.startsWith("audio/");
      if (!player.hidden) player.src = URL.createObjectURL(body);
      const content = player.hidden ? await body.text() : response.headers.get("X-TTS-Warnings");
      answer.textContent = `${response.status} ${body.type}\n${content ?? ""}`;
    } catch (error) {
      answer.textContent = error.message;
    }
  };
  return view;
}

const { paths } = await (await fetch("openapi.json")).json();
let protocol;
for (const [path, operations] of Object.entries(paths)) {
  for (const [method, operation] of Object.entries(operations)) {
    if (operation.tags[0] !== protocol) {
      [protocol] = operation.tags;
      element("routes").append(withText("h2", protocol));
    }
    element("routes").append(routeView(method.toUpperCase(), path, operation));
  }
}
