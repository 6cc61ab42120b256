// The runs, and which of them are shown in which colour. See report.c for what the data holds.

const report = JSON.parse(byId("data").textContent);
const runs = report.runs;

const trainingOf = (run) => run.curves.find((curve) => curve.set === null);
const metricOf = (curve, name) => (curve && Object.hasOwn(curve.metrics, name) ? curve.metrics[name] : undefined);
const overallOf = (run, name) => metricOf(trainingOf(run), name)?.overall;

for (const run of runs) {
  // run.json is written with each checkpoint, so the lines of a live run are ahead of it.
  run.step = Math.max(run.step, ...run.curves.map((curve) => curve.last.at(-1)));
  run.skipped = Math.max(Number(run.skipped_steps) || 0, overallOf(run, "skipped")?.count ?? 0);
  run.words = [run.name, run.state, ...run.cells.map((cell, i) => (cell === null ? "" : `${report.keys[i]}=${cell}`))]
    .join(" ")
    .toLowerCase();
  run.chosen = run.matches = true;
}

const shownRuns = () => runs.filter((run) => run.chosen && run.matches);

// Each part of the page listens for "runs", to draw itself again, and for "pick", to bring one run to the front.
const changes = new EventTarget();
const announce = (type, detail) => changes.dispatchEvent(new CustomEvent(type, { detail }));
const listen = (type, action) => changes.addEventListener(type, (event) => action(event.detail));

function choose(some, chosen) {
  for (const run of some) run.chosen = chosen;
  announce("runs");
}

// A word with "=" must end where a value does, so that seed=1 does not find seed=10.
function filterRuns(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const run of runs)
    run.matches = words.every((word) => `${run.words} `.includes(/=./.test(word) ? `${word} ` : word));
  announce("runs");
}

const HUES = [215, 25, 145, 330, 270, 48, 185, 0, 90, 300];

// The runs of each colour, as [{name, runs}]: one run each, or those with one value of the key with that index.
let legend = [];

function colourRuns(key) {
  const nameOf = (run) => (key < 0 ? run.name : (run.cells[key] ?? "–"));
  const names = unique(runs.map(nameOf));
  if (key >= 0) names.sort(compare);
  const groups = new Map(names.map((name) => [name, { name, runs: [] }]));
  for (const run of runs) groups.get(nameOf(run)).runs.push(run);
  legend = [...groups.values()];
  legend.forEach((group, i) => {
    const hue = legend.length <= HUES.length ? HUES[i] : 260 - (260 * i) / (legend.length - 1);
    for (const run of group.runs) run.colour = hueColour(hue);
  });
  announce("runs");
}
