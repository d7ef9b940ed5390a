const $ = id => document.getElementById(id);
const scenes = JSON.parse($("scenes").textContent);
const view = {zoom: 1, x: 0, y: 0};  // x and y: the pictures' corner, in pane widths and heights
const RAMP = [[0, 0, 4], [87, 16, 110], [188, 55, 84], [249, 142, 9], [252, 255, 164]];
let latest = 0;

function moveTo(zoom, x, y) {
  const inside = offset => Math.min(0, Math.max(1 - zoom, offset));
  Object.assign(view, {zoom, x: inside(x), y: inside(y)});
  document.body.style.setProperty("--view", `translate(${view.x * 100}%, ${view.y * 100}%) scale(${zoom})`);
  document.body.style.setProperty("--pixels", zoom > 2 ? "pixelated" : "auto");
  $("zoom").value = Math.log2(zoom);
}

function zoomAbout(wanted, x, y) {
  const zoom = Math.min(32, Math.max(1, wanted)), change = zoom / view.zoom;
  moveTo(zoom, x - (x - view.x) * change, y - (y - view.y) * change);
}

function steer(pane) {
  pane.onwheel = event => {
    if (view.zoom === 1 && event.deltaY >= 0) return;  // let the page scroll on
    event.preventDefault();
    const box = pane.getBoundingClientRect();
    zoomAbout(view.zoom * (event.deltaY < 0 ? 1.25 : 0.8), (event.x - box.x) / box.width, (event.y - box.y) / box.height);
  };
  pane.onpointermove = event => {
    if (!event.buttons) return;
    moveTo(view.zoom, view.x + event.movementX / pane.clientWidth, view.y + event.movementY / pane.clientHeight);
  };
  pane.ondblclick = () => moveTo(1, 0, 0);
}

async function draw(picture) {
  const image = new Image();
  await new Promise(done => Object.assign(image, {onload: done, src: picture}));
  const context = Object.assign(document.createElement("canvas"), {width: image.width, height: image.height}).getContext("2d");
  context.drawImage(image, 0, 0);
  return [context, context.getImageData(0, 0, image.width, image.height)];
}

// The mean absolute difference over R, G and B, on one scale for every method.
async function errorMap(picture, reference) {
  const [[context, pixels], [, truth]] = await Promise.all([draw(picture), draw(reference)]);
  const a = pixels.data, b = truth.data;
  for (let i = 0; i < a.length; i += 4) {
    const error = (Math.abs(a[i] - b[i]) + Math.abs(a[i + 1] - b[i + 1]) + Math.abs(a[i + 2] - b[i + 2])) / 3;
    const place = Math.min(error / 32, 3.999), step = Math.floor(place);
    for (let c = 0; c < 3; c++) a[i + c] = RAMP[step][c] + (RAMP[step + 1][c] - RAMP[step][c]) * (place - step);
  }
  context.putImageData(pixels, 0, 0);
  return context.canvas.toDataURL();
}

function offer(select, names, otherwise) {
  const kept = names.indexOf(select.selectedOptions[0]?.textContent);
  const index = names[select.selectedIndex] === names[kept] && kept >= 0 ? select.selectedIndex : kept;
  select.replaceChildren(...names.map(name => new Option(name)));
  select.selectedIndex = index < 0 ? otherwise : index;
}

async function show() {
  const turn = ++latest, {versions, paired} = scenes[$("scene").selectedIndex];
  const names = versions.map(version => version.name);
  offer($("left"), names, 0);
  offer($("right"), names, names.length - (paired ? 2 : 1));
  $("errors").disabled = !paired;
  const asErrors = paired && $("errors").checked, reference = versions.at(-1);
  $("scale").hidden = !asErrors;
  const pictures = await Promise.all(versions.map(async version =>
    asErrors && version !== reference ? version.errors ??= await errorMap(version.picture, reference.picture) : version.picture));
  if (turn !== latest) return;
  const [left, right] = $("compare").querySelectorAll("img");
  left.onload = () => document.body.style.setProperty("--shape", left.naturalWidth / left.naturalHeight);
  left.src = pictures[$("left").selectedIndex];
  right.src = pictures[$("right").selectedIndex];
  $("gallery").replaceChildren(...versions.map((version, index) => {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const figure = make("figure"), pane = make("div", {className: "pane"}), caption = make("figcaption");
    pane.append(make("img", {src: pictures[index], alt: version.name}));
    caption.append(version.name, make("small", {textContent: version.caption}));
    figure.append(pane, caption);
    steer(pane);
    return figure;
  }));
}

offer($("scene"), scenes.map(scene => scene.name), 0);
steer($("compare").firstElementChild);
for (const id of ["scene", "left", "right", "errors"]) $(id).onchange = show;
$("slider").oninput = () => $("compare").style.setProperty("--split", `${$("slider").value}%`);
$("zoom").oninput = () => zoomAbout(2 ** $("zoom").value, 0.5, 0.5);
show();
