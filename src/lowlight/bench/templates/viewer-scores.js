// Each image's scores. Their order is also the order of Next and Previous.
const GAP = unused("gap"), PAGE = 200;
let ordered = [], listed = PAGE;

function link(changes, text) {
  return make("a", {href: address(changes), onclick(event) {
    this.href = address(changes);  // the view may have moved since
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    $("compare").focus({preventScroll: true});
    $("compare").scrollIntoView({block: "nearest"});
  }}, text);
}

function score(image, column) {
  if (column !== GAP) return version(image, column).scores?.[state.metric.name] ?? NaN;
  return score(image, state.right) - score(image, state.left);
}

function step(by) {
  go({image: ordered.at((ordered.indexOf(state.image) + by) % ordered.length)});
}

function drawScores() {
  const {metric, dataset, left, right, reversed} = state, labels = methods.map(({label}) => label);
  const compared = left !== right && labels.includes(left) && labels.includes(right);
  const columns = compared ? [...labels, GAP] : labels, sort = columns.includes(state.sort) ? state.sort : null;
  const sign = (sort === null || metric.higher ? 1 : -1) * (reversed ? -1 : 1);
  // A failure is the worst result of all.
  const rank = image => Number.isNaN(score(image, sort)) ? (metric.higher ? -1e300 : 1e300) : score(image, sort);
  const ranks = new Map(dataset.images.map((image, place) => [image, sort === null ? place : rank(image)]));
  ordered = [...dataset.images].sort((a, b) => sign * (ranks.get(a) - ranks.get(b)));

  const heading = (column, text) => make("th", {
    className: column === null ? "" : "number", ariaSort: column === sort ? (sign > 0 ? "ascending" : "descending") : null,
  }, make("button", {onclick() {
    go({sort: column, reversed: column === sort && !reversed});
    $("scores").querySelector("[aria-sort] button").focus({preventScroll: true});
    $("scores").parentNode.scrollTop = 0;
  }}, text));
  const row = image => {
    const best = Math[metric.higher ? "max" : "min"](...labels.map(label => score(image, label)).filter(Number.isFinite));
    const cells = columns.map(column => {
      const value = score(image, column), {missing} = column === GAP ? {} : version(image, column);
      const text = Number.isFinite(value) ? value.toFixed(metric.digits) : missing?.startsWith("failed") ? "failed" : "–";
      const className = column !== GAP && labels.length > 1 && value === best ? "number best" : "number";
      return make("td", {className, title: missing ?? ""}, link(column === GAP ? {image} : {image, right: column}, text));
    });
    return make("tr", {ariaCurrent: image === state.image ? "true" : null}, make("td", {}, link({image}, image.name)), ...cells);
  };
  const headings = columns.map(column => heading(column, column === GAP ? "right − left" : column));
  $("scores").tHead.replaceChildren(make("tr", {}, heading(null, "image"), ...headings));
  $("scores").tBodies[0].replaceChildren(...ordered.slice(0, listed).map(row));
  $("scores").className = compared ? "compared" : "";
  // Among many methods, keep the one on the right in sight.
  const scroller = $("scores").parentNode, shown = headings[labels.indexOf(right)];
  if (shown && scroller.shown !== right) scroller.scrollLeft = shown.offsetLeft - $("scores").offsetLeft - scroller.clientWidth / 2;
  scroller.shown = right;
  $("meaning").textContent = metric.note;
  Object.assign($("more"), {hidden: listed >= ordered.length, textContent: `List more of the ${ordered.length} images`});
}

$("more").onclick = () => {
  listed *= 3;
  drawScores();
};
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
