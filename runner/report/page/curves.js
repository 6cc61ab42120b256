// A chart for each metric that any run has, under training or its validation set, with the legend and the controls.

const CHART_NAMES = new Map([["step_s", "seconds a step"]]);

// Past these sizes the scales' own arithmetic would overflow, so a value is drawn at the limit.
const tame = (value) =>
  Math.abs(value) > 1e300 ? Math.sign(value) * 1e300 : value && Math.abs(value) < 1e-300 ? 0 : value;

// A point has no mean and no fault where its lines lacked the metric.
function pointsOf(curve, metric) {
  const points = curve.last.map((last, i) => {
    const first = curve.first?.[i] ?? last;
    const mean = tame(metric.mean[i]);
    const range = { min: tame(metric.min?.[i] ?? mean), max: tame(metric.max?.[i] ?? mean) };
    return { step: (first + last) / 2, first, last, mean, ...range, bad: metric.bad?.[i] ?? 0 };
  });
  return points.filter((point) => point.mean !== null || point.bad);
}

function skipsOf(curve) {
  const counts = metricOf(curve, "skipped")?.count ?? [];
  return counts.flatMap((count, i) => (count ? [((curve.first?.[i] ?? curve.last[i]) + curve.last[i]) / 2] : []));
}

// A moving average, whose weights are scaled to add up to 1 from the first point on.
function smooth(points, weight) {
  let sum = 0;
  let total = 0;
  for (const point of points) {
    if (point.mean !== null) {
      sum = weight * sum + point.mean;
      total = weight * total + 1;
    }
    point.value = point.mean === null ? null : sum / total;
  }
}

// By set, and in it by metric, the series of all runs. Training comes first.
function gatherSeries() {
  const sets = new Map([[null, new Map()]]);
  const entry = (map, key, empty) => map.get(key) ?? map.set(key, empty).get(key);
  for (const run of runs)
    for (const curve of run.curves)
      for (const [name, metric] of Object.entries(curve.metrics)) {
        if (!metric.mean) continue;
        const series = { run, points: pointsOf(curve, metric), skips: name === "loss" ? skipsOf(curve) : [] };
        entry(entry(sets, curve.set, new Map()), name, []).push(series);
      }
  return sets;
}

function drawLegend() {
  const focused = [...byId("legend").querySelectorAll("button")].indexOf(document.activeElement);
  const items = legend
    .filter((group) => group.runs.some((run) => run.matches))
    .map(({ name, runs: members }) => {
      const chosen = members.some((run) => run.chosen);
      const attributes = {
        "aria-pressed": chosen,
        onclick: () => choose(members, !chosen),
        onpointerenter: () => announce("pick", members.length === 1 ? members[0] : null),
        onpointerleave: () => announce("pick", null),
      };
      return html("li", {}, html("button", attributes, swatch(members[0].colour), name));
    });
  byId("legend").replaceChildren(...items);
  items[focused]?.firstChild.focus();
}

function setUpCurves() {
  const panels = [];
  let zoom = null;

  function draw() {
    const shown = new Set(shownRuns());
    const end = Math.max(1, ...[...shown].map((run) => run.step));
    const steps = zoom ? [Math.max(zoom[0], 0), Math.min(zoom[1], end)] : [0, end];
    for (const { chart } of panels) chart.measure();
    for (const { chart, series, smoothed } of panels) {
      const visible = series.filter((one) => shown.has(one.run));
      for (const one of visible) smooth(one.points, smoothed ? byId("smoothing").valueAsNumber : 0);
      chart.draw(visible, steps, byId("log").checked);
    }
    byId("tip").hidden = true;
  }

  let frame;
  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  function zoomTo(steps) {
    if (!steps || steps[1] - steps[0] >= 1) zoom = steps;
    redraw();
  }

  for (const [set, metrics] of gatherSeries()) {
    const charts = html("div", { class: "charts" });
    for (const [name, series] of metrics) {
      const chart = new Chart(CHART_NAMES.get(name) ?? name, zoomTo, redraw);
      panels.push({ chart, series, smoothed: set === null && name !== "lr" && name !== "loss_scale" });
      charts.append(chart.element);
    }
    if (metrics.size) byId("curves").append(html("h3", {}, set === null ? "Training" : `Validation on ${set}`), charts);
  }
  if (!panels.length) byId("curves").append(html("p", {}, "No run has logged a step yet."));
  byId("thinned").hidden = !runs.some((run) => run.curves.some((curve) => curve.first));

  byId("smoothing").addEventListener("input", redraw);
  byId("log").addEventListener("change", redraw);
  addEventListener("resize", redraw);
  listen("runs", redraw);
  listen("runs", drawLegend);
  listen("pick", (run) => panels.forEach(({ chart }) => chart.pick(run)));
}
