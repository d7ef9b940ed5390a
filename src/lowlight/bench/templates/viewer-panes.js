// The pictures. Every pane shows the same window on the image, whose corner and width are in the image's pixels.
const view = {x: 0, y: 0, width: 1};
const NARROWEST = 8;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shape = () => clamp(state.image.width / state.image.height, 0.6, 2.5);
const widest = () => Math.max(state.image.width, state.image.height * shape());
const isZoomed = () => view.width < widest() * 0.999;
const screenWidth = () => $("compare").getBoundingClientRect().width * devicePixelRatio;

function place(x, y, width) {
  const inside = (start, length, whole) => length >= whole ? (whole - length) / 2 : clamp(start, 0, whole - length);
  Object.assign(view, {x: inside(x, width, state.image.width), y: inside(y, width / shape(), state.image.height), width});
}

// Show this crop, or the whole image.
function frame(box) {
  if (!(box?.length === 4 && box.every(Number.isFinite) && box[2] > 0)) return place(0, 0, widest());
  const [x, y, wide, high] = box, width = Math.max(wide, (high - 1) * shape());
  place(x + (wide - width) / 2, y + (high - width / shape()) / 2, width);
}

function crop() {
  const span = (start, length, whole) => {
    const size = clamp(Math.round(length), 1, whole);
    return [clamp(Math.round(start), 0, whole - size), size];
  };
  const [x, wide] = span(view.x, view.width, state.image.width), [y, high] = span(view.y, view.width / shape(), state.image.height);
  return [x, y, wide, high];
}

// The point at (u, v), in a pane's widths and heights, stays where it is.
function zoom(factor, u = 0.5, v = 0.5) {
  const width = clamp(view.width / factor, Math.min(NARROWEST, widest()), Math.max(widest(), screenWidth()));
  const limited = factor < 1 && view.width <= widest() ? Math.min(width, widest()) : width, change = view.width - limited;
  place(view.x + change * u, view.y + change / shape() * v, limited);
  amend();
}

function pan(u, v) {
  place(view.x + u * view.width, view.y + v * view.width / shape(), view.width);
  amend();
}

function fit() {
  frame();
  amend();
}

function actualSize() {
  const change = view.width - screenWidth();
  place(view.x + change / 2, view.y + change / shape() / 2, screenWidth());
  amend();
}

function drawView() {
  const height = view.width / shape(), {style} = $("images");
  const parts = {left: -view.x / view.width, top: -view.y / height, width: state.image.width / view.width, height: state.image.height / height};
  for (const pane of [$("compare"), $("gallery")]) {
    for (const [name, part] of Object.entries(parts)) pane.style.setProperty(`--${name}`, `${100 * part}%`);
  }
  style.setProperty("--shape", shape());
  $("compare").style.setProperty("--split", `${state.split}%`);
  $("divider").ariaValueNow = Math.round(state.split);
  $("zoom").textContent = `${state.image.width}×${state.image.height}, at ${Math.round(100 * screenWidth() / view.width)} %`;
  $("command").textContent = figureCommand();
}

// New elements each time, so that the last picture cannot linger under the next one's name while that loads.
function layer(side, loading = "eager") {
  const {file, missing} = version(state.image, side), element = make("div", {className: "layer"});
  const say = words => {
    element.className = "layer";
    element.replaceChildren(make("p", {}, `${SIDES.get(side)}: ${words}`));
  };
  const picture = file => make("img", {
    alt: SIDES.get(side), loading, onerror: () => say(`${file} is missing; keep this page in its folder, or use --single-file`),
    src: $(`file:${file}`) ? `data:image/png;base64,${$(`file:${file}`).textContent}` : file,
  });
  if (missing) say(missing);
  else element.append(picture(file));
  if (!missing && state.errors && side !== REFERENCE) {
    element.append(picture(state.image.reference.file));
    element.classList.add("errors");
  }
  return element;
}

function caption(side) {
  const {scores = {}} = version(state.image, side);
  const shown = [...new Set([state.metric, ...state.dataset.metrics])].slice(0, 2).filter(({name}) => name in scores);
  return make("small", {}, shown.map(({name, digits}) => `${name} ${scores[name].toFixed(digits)}`).join(", "));
}

function drawPanes() {
  for (const id of ["left", "right"]) {
    $(`${id}-half`).replaceChildren(layer(state[id]), make("div", {className: "tag"}, SIDES.get(state[id]), caption(state[id])));
  }
  const sides = [...SIDES.keys()].filter(side => side !== REFERENCE || state.image.reference);
  const loading = state.image.width * state.image.height > 4e6 ? "lazy" : "eager";  // large photos fill memory
  if ($("gallery").contains(document.activeElement)) $("compare").focus({preventScroll: true});
  $("gallery").replaceChildren(...sides.map(side => make("figure", {},
    steer(make("div", {className: "pane", tabIndex: -1}, layer(side, loading))),
    make("figcaption", {}, link({right: side}, SIDES.get(side)), caption(side)),
  )));
}

// The plain wheel and one finger's vertical swipe are left to the page.
function steer(pane) {
  const pointers = new Map();
  const within = ({x, y}) => {
    const box = pane.getBoundingClientRect();
    return [(x - box.x) / box.width, (y - box.y) / box.height];
  };
  const grip = () => {
    const [a, b = a] = pointers.values();
    return {middle: within({x: (a.x + b.x) / 2, y: (a.y + b.y) / 2}), spread: Math.hypot(a.x - b.x, a.y - b.y)};
  };
  pane.addEventListener("wheel", event => {
    if (!(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    zoom(2 ** (-clamp(event.deltaY, -40, 40) / 100), ...within(event));
  }, {passive: false});
  for (const name of ["touchstart", "touchmove"]) {
    pane.addEventListener(name, event => event.touches.length > 1 && event.cancelable && event.preventDefault(), {passive: false});
  }
  pane.onpointerdown = event => {
    if (event.button) return;
    pane.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  pane.onpointermove = event => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, event);
    const after = grip();
    if (before.spread && after.spread) zoom(after.spread / before.spread, ...before.middle);
    pan(before.middle[0] - after.middle[0], before.middle[1] - after.middle[1]);
  };
  pane.onpointerup = pane.onpointercancel = event => pointers.delete(event.pointerId);
  pane.ondblclick = event => zoom(event.shiftKey ? 0.5 : 2, ...within(event));
  pane.onkeydown = event => {
    const moves = {ArrowLeft: () => pan(-0.1, 0), ArrowRight: () => pan(0.1, 0), ArrowUp: () => pan(0, -0.1), ArrowDown: () => pan(0, 0.1)};
    press(event, {"+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), 0: fit, 1: actualSize, Escape: fit,
                  n: () => step(1), p: () => step(-1), ...isZoomed() && moves});
  };
  return pane;
}

function press(event, actions) {
  const action = actions[event.key] ?? actions[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

function divide(split) {
  state.split = clamp(split, 0, 100);
  amend();
}

steer($("compare"));
$("divider").onpointerdown = event => {
  event.stopPropagation();
  $("divider").setPointerCapture(event.pointerId);
};
$("divider").onpointermove = event => {
  const box = $("compare").getBoundingClientRect();
  if ($("divider").hasPointerCapture(event.pointerId)) divide(100 * (event.x - box.x) / box.width);
};
$("divider").onkeydown = event => press(event, {
  ArrowLeft: () => divide(state.split - 2), ArrowRight: () => divide(state.split + 2), Home: () => divide(0), End: () => divide(100),
});
$("in").onclick = () => zoom(2);
$("out").onclick = () => zoom(0.5);
$("fit").onclick = fit;
$("actual").onclick = actualSize;
addEventListener("resize", drawView);
