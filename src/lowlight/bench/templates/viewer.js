// What is shown. Menus, pictures, table and command are all drawn from `state`, which the page's address holds.
const $ = id => document.getElementById(id);
const {methods, datasets} = JSON.parse($("index").textContent);
const unused = key => methods.some(({label}) => label === key) ? unused(`:${key}`) : key;
const INPUT = unused("dark"), REFERENCE = unused("reference");
const SIDES = new Map([[INPUT, "dark input"], ...methods.map(({label}) => [label, label]), [REFERENCE, "reference"]]);
const state = {};

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// {file, scores}, or {missing} with the reason. Nothing ever stands in for a missing picture.
function version(image, side) {
  if (side === INPUT) return image.input;
  if (side === REFERENCE) return image.reference ?? {missing: "this dataset has none"};
  return image.results[methods.findIndex(({label}) => label === side)];
}

function address(changes = {}) {
  const {dataset, image, left, right, metric, errors, split, sort, reversed, pair} = {...state, ...changes};
  const zoomed = image === state.image && isZoomed();
  const parts = {dataset: dataset.name, image: image.name, left, right, crop: zoomed && crop().join(), metric: metric.name,
                 errors: errors && 1, split: split !== 50 && split.toFixed(1), sort, reversed: reversed && 1, pair: pair && 1};
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`.replaceAll("%2C", ",");
}

function restore() {
  const asked = new URLSearchParams(location.hash.slice(1)), unknown = [];
  const pick = (key, choices, otherwise = choices[0]) => {
    const found = choices.find(choice => (choice.name ?? choice) === asked.get(key));
    if (found === undefined && asked.has(key)) unknown.push(`${key} “${asked.get(key)}”`);
    return found ?? otherwise;
  };
  const dataset = pick("dataset", datasets), sides = [...SIDES.keys()], split = parseFloat(asked.get("split"));
  const lastDone = methods.findLast((_, place) => dataset.images[0].results[place].file);
  Object.assign(state, {
    dataset, image: pick("image", dataset.images), metric: pick("metric", dataset.metrics),
    left: pick("left", sides), right: pick("right", sides, lastDone?.label), split: split >= 0 && split <= 100 ? split : 50,
    errors: asked.has("errors"), sort: asked.get("sort"), reversed: asked.has("reversed"), pair: asked.has("pair"),
  });
  frame(asked.get("crop")?.split(",").map(Number));
  draw();
  if (unknown.length) Object.assign($("warning"), {hidden: false, textContent: `This report has no ${unknown.join(" and no ")}, so the view is not the link's.`});
}

// A step that Back undoes. Zooming, moving and the divider only amend the present step.
let amending;
function go(changes) {
  settle();
  const before = state.image;
  Object.assign(state, changes);
  if (state.image !== before) frame();
  history.pushState(null, "", address());
  draw();
}

function amend() {
  drawView();
  clearTimeout(amending);
  amending = setTimeout(settle, 150);  // browsers limit how often the address may change
}

function settle() {
  if (amending) history.replaceState(null, "", address());
  amending = clearTimeout(amending);
}

function offer(id, choices, chosen, choose) {
  const select = $(id), values = [...choices.keys()];
  if (select.offered?.[0] !== values[0]) select.replaceChildren(...values.map(value => new Option(choices.get(value))));
  select.offered = values;
  select.selectedIndex = values.indexOf(chosen);
  select.onchange = () => go(choose(values[select.selectedIndex]));
}

function draw() {
  const named = things => new Map(things.map(thing => [thing, thing.name]));
  offer("dataset", named(datasets), state.dataset, dataset => ({
    dataset, image: dataset.images[0], metric: dataset.metrics.find(({name}) => name === state.metric.name) ?? dataset.metrics[0],
  }));
  offer("image", named(state.dataset.images), state.image, image => ({image}));
  offer("metric", named(state.dataset.metrics), state.metric, metric => ({metric}));
  for (const id of ["left", "right"]) offer(id, SIDES, state[id], side => ({[id]: side}));
  state.errors &&= Boolean(state.image.reference);
  Object.assign($("errors"), {checked: state.errors, disabled: !state.image.reference});
  $("pair").checked = state.pair;
  $("scale").hidden = !state.errors;
  $("warning").hidden = true;
  drawPanes();
  drawScores();
  drawView();
}

function figureCommand() {
  const quote = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  let folder = $("index").dataset.folder;
  if (location.protocol === "file:" && !document.querySelector("script[id^='file:']")) {  // the folder may have moved
    try { folder = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "").replace(/^\/(?=\w:)/, ""); } catch {}
  }
  const wanted = state.pair ? [...new Set([state.left, state.right])] : [];
  const labels = wanted.filter(side => version(state.image, side).scores);
  return [
    "toolkit", "figure", folder, ...datasets.length > 1 ? ["--dataset", state.dataset.name] : [], "--image", state.image.name,
    ...isZoomed() ? ["--crop", crop().join()] : [], ...state.pair ? ["--methods", labels.join() || "input"] : [], "--out", "figure.pdf",
  ].map(quote).join(" ");
}

async function copy(button, text) {
  button.words ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => button.textContent = button.words, 1200);
  } catch {
    prompt("Copy this:", text);
  }
}

for (const id of ["errors", "pair"]) $(id).onchange = () => go({[id]: $(id).checked});
$("copy-link").onclick = event => copy(event.target, new URL(address(), location).href);
$("copy-command").onclick = event => copy(event.target, figureCommand());
$("to-images").onclick = event => {
  event.preventDefault();  // the address is the view's
  $("images").scrollIntoView();
};
addEventListener("popstate", () => {
  amending = clearTimeout(amending);
  restore();
});
addEventListener("pageshow", event => event.persisted && restore());
