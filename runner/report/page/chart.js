// One metric of several runs. A series is {run, points, skips}, and a point is {step, first, last, mean, min, max, bad,
// value}: `value` is the mean after smoothing, and null if none of the point's steps had a finite one.

const MARGIN = { left: 50, right: 14, top: 10, bottom: 20 };
const CROWD = 12; // series; among more, bands and dots would only hide the curves
const NARROWEST = 100;
const TIP_ROWS = 10;

const pixel = (value) => value.toFixed(1);
const shortStep = (step) => (step >= 1000 && step % 100 === 0 ? `${step / 1000}k` : String(step));

// The runs of neighbours that can be drawn. A curve breaks where one cannot.
function stretches(points, drawable) {
  const all = [[]];
  for (const point of points) {
    if (drawable(point)) all.at(-1).push(point);
    else if (all.at(-1).length) all.push([]);
  }
  return all.filter((stretch) => stretch.length);
}

function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}

class Chart {
  constructor(name, onZoom, onResize) {
    this.onZoom = onZoom;
    this.groups = new Map();
    this.canvas = svg("svg", {
      tabindex: 0,
      role: "img",
      "aria-label": `${name} by step`,
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointercancel: () => this.endDrag(),
      onpointerleave: (event) => event.pointerType !== "touch" && this.leave(),
      onblur: () => this.leave(),
      ondblclick: () => onZoom(null),
      onkeydown: (event) => this.key(event),
    });
    this.note = html("span", { class: "quiet" });
    const enlarge = html(
      "button",
      { class: "enlarge", title: "Enlarge or shrink", "aria-label": `Enlarge ${name}` },
      "⤢",
    );
    enlarge.addEventListener("click", () => {
      enlarge.setAttribute("aria-pressed", this.element.classList.toggle("large"));
      onResize();
    });
    this.element = html("figure", {}, html("figcaption", {}, html("h4", {}, name), this.note, enlarge), this.canvas);
  }

  // Apart from drawing, so that the browser lays the page out once for all charts.
  measure() {
    this.size = this.canvas.getBoundingClientRect();
  }

  draw(series, steps, log) {
    const { height } = this.size;
    const width = Math.max(this.size.width, NARROWEST);
    this.box = { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom };
    this.series = series;
    this.steps = steps;
    this.crowded = series.length > CROWD;
    this.fits = (value) => value !== null && (!log || value > 0);
    const points = series.flatMap((one) => one.points).filter((point) => this.inView(point.step));
    this.stops = unique(points.map((point) => point.step)).sort((a, b) => a - b);
    this.fitScales(points, log);
    this.explain(points);

    this.groups = new Map(series.map((one) => [one.run, this.drawSeries(one)]));
    const { left, right, top, bottom } = this.box;
    const frame = { x: left - 4, width: right - left + 8, height };
    this.cursor = svg("line", { class: "cursor", y1: top, y2: bottom, visibility: "hidden" });
    this.brush = svg("rect", { class: "brush", y: top, height: bottom - top });
    const clipped = svg("svg", { ...frame, viewBox: `${frame.x} 0 ${frame.width} ${height}` }, ...this.groups.values());
    this.canvas.classList.toggle("crowded", this.crowded);
    this.canvas.replaceChildren(...this.drawAxes(), clipped, this.cursor, this.brush);
  }

  inView(step) {
    return step >= this.steps[0] && step <= this.steps[1];
  }

  fitScales(points, log) {
    const values = points.flatMap((point) => (this.crowded ? [point.value] : [point.min, point.max])).filter(this.fits);
    const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 1);
    const high = values.reduce((a, b) => Math.max(a, b), low);
    this.x = stepScale(this.steps, this.box.left, this.box.right);
    this.y = (log ? logScale : valueScale)(low, high, this.box.bottom, this.box.top);
    if (!values.length) this.y.ticks = [];
  }

  explain(points) {
    const bad = points.reduce((sum, point) => sum + point.bad, 0);
    const unfit = points.filter((point) => point.value !== null && !this.fits(point.value)).length;
    const notes = [bad && `${bad} not finite`, unfit && `${unfit} not above 0`];
    this.note.textContent = notes.filter(Boolean).join(", ");
  }

  drawAxes() {
    const { left, right, bottom } = this.box;
    const levels = this.y.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: this.y(tick), y2: this.y(tick) }),
      svg("text", { x: left - 6, y: this.y(tick) + 4, "text-anchor": "end" }, numberText(tick, 5)),
    ]);
    const steps = this.x.ticks.map((tick) =>
      svg("text", { x: this.x(tick), y: bottom + 16, "text-anchor": "middle" }, shortStep(tick)),
    );
    return [...levels, ...steps];
  }

  drawSeries({ run, points, skips }) {
    const { top, bottom } = this.box;
    const at = (point, key) =>
      `${pixel(this.x(point.step))},${pixel(this.fits(point[key]) ? this.y(point[key]) : bottom)}`;
    const along = (stretch, key) => stretch.map((point) => at(point, key)).join("L");
    const parts = stretches(points, (point) => this.fits(point.value));
    const sparse = points.length <= 16 && !this.crowded;
    const paths = {
      band: this.crowded ? [] : parts.map((part) => `M${along(part, "max")}L${along([...part].reverse(), "min")}Z`),
      raw: this.crowded ? [] : parts.map((part) => `M${along(part, "mean")}`),
      curve: parts.map((part) => `M${along(part, "value")}`),
      dots: parts
        .filter((part) => sparse || part.length === 1)
        .flat()
        .map((point) => `M${at(point, "value")}h0`),
      faults: points
        .filter((point) => point.bad)
        .map((point) => `M${pixel(this.x(point.step) - 3)},${top - 7}l6,6m0,-6l-6,6`),
      skips: skips.map((step) => `M${pixel(this.x(step))},${bottom - 5}l4,7h-8Z`),
    };
    const drawn = Object.entries(paths).filter(([, pieces]) => pieces.length);
    const elements = drawn.map(([name, pieces]) => svg("path", { class: name, d: pieces.join("") }));
    return svg("g", { class: "series", style: tinted(run.colour) }, ...elements);
  }

  pick(run) {
    this.canvas.querySelector(".picked")?.classList.remove("picked");
    this.groups.get(run)?.classList.add("picked");
    this.canvas.classList.toggle("picking", this.groups.has(run));
  }

  // Pointer and keyboard

  place(event) {
    const corner = this.canvas.getBoundingClientRect();
    const x = Math.min(Math.max(event.clientX - corner.left, this.box.left), this.box.right);
    return { x, y: event.clientY - corner.top };
  }

  press(event) {
    if (event.button) return;
    this.dragStart = this.place(event).x;
    this.canvas.setPointerCapture(event.pointerId);
    this.move(event);
  }

  move(event) {
    const { x, y } = this.place(event);
    if (this.dragStart !== undefined)
      fill(this.brush, { x: Math.min(x, this.dragStart), width: Math.abs(x - this.dragStart) }, []);
    if (this.stops.length)
      this.show(
        nearest(this.stops, (step) => Math.abs(this.x(step) - x)),
        y,
      );
  }

  release(event) {
    const ends = [this.dragStart, this.place(event).x].sort((a, b) => a - b);
    this.endDrag();
    if (ends[1] - ends[0] > 8) this.onZoom(ends.map(this.x.inverse));
  }

  endDrag() {
    this.dragStart = undefined;
    this.brush.setAttribute("width", 0);
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const last = this.stops.length - 1;
    const index = this.stops.indexOf(this.shown);
    const stride = event.shiftKey ? 10 : 1;
    const target = { ArrowLeft: index - stride, ArrowRight: index + stride, Home: 0, End: last }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    const centre = this.shown ?? (this.steps[0] + this.steps[1]) / 2;
    if (target !== undefined && last >= 0) this.show(this.stops[Math.min(Math.max(target, 0), last)]);
    else if (factor) this.onZoom(this.steps.map((step) => centre + (step - centre) * factor));
    else if (event.key === "Escape") this.onZoom(null);
    else return;
    event.preventDefault();
  }

  leave() {
    this.shown = undefined;
    this.cursor.setAttribute("visibility", "hidden");
    this.pick(null);
    byId("tip").hidden = true;
  }

  // Among many runs, the tip has those that pass closest to the pointer.
  show(step, y = this.box.bottom) {
    this.shown = step;
    fill(this.cursor, { x1: this.x(step), x2: this.x(step), visibility: "visible" }, []);
    const distance = ({ point }) => Math.abs((this.fits(point.value) ? this.y(point.value) : this.box.top) - y);
    const rows = this.series
      .filter(({ points }) => points.length && points[0].first <= step && step <= points.at(-1).last)
      .map(({ run, points }) => ({ run, point: nearest(points, (point) => Math.abs(point.step - step)) }))
      .sort((a, b) => distance(a) - distance(b));
    if (this.crowded) this.pick(rows[0]?.run);
    const corner = this.canvas.getBoundingClientRect();
    showTip(rows, corner.left + this.x(step), corner.top);
  }
}

const spanText = ({ first, last }) =>
  first === last ? `step ${stepText(last)}` : `steps ${stepText(first)}–${stepText(last)}`;

function tipRow({ run, point }, heading) {
  const remarks = [
    point.value !== point.mean && `raw ${numberText(point.mean)}`,
    point.min !== point.max && `${numberText(point.min)} to ${numberText(point.max)}`,
    point.bad && point.value !== null && `${point.bad} not finite`,
    spanText(point) !== heading && spanText(point),
  ];
  return html(
    "div",
    {},
    swatch(run.colour),
    html("span", { class: "name" }, run.name),
    html("span", { class: "quiet" }, remarks.filter(Boolean).join(", ")),
    point.value === null ? html("b", { class: "bad" }, "not finite") : html("b", {}, numberText(point.value, 5)),
  );
}

function showTip(rows, x, y) {
  const tip = byId("tip");
  tip.hidden = !rows.length;
  if (tip.hidden) return;
  const heading = spanText(rows[0].point);
  const listed = rows
    .slice(0, TIP_ROWS)
    .sort((a, b) => (b.point.value ?? Number.MAX_VALUE) - (a.point.value ?? Number.MAX_VALUE));
  tip.replaceChildren(html("b", {}, heading), ...listed.map((row) => tipRow(row, heading)));
  if (rows.length > listed.length)
    tip.append(html("div", { class: "quiet" }, `and ${rows.length - listed.length} more`));
  const fitsRight = x + 14 + tip.offsetWidth < document.documentElement.clientWidth;
  tip.style.left = `${fitsRight ? x + 14 : Math.max(x - 14 - tip.offsetWidth, 0)}px`;
  tip.style.top = `${Math.max(Math.min(y, innerHeight - tip.offsetHeight), 0)}px`;
}
