// The parts of each run's mean training step, and its peak memory.

const meanOf = (run, key) => overallOf(run, key)?.mean ?? null;

function wholeStep(run) {
  const computing = meanOf(run, "step_s");
  return computing === null ? null : computing + meanOf(run, "data_s");
}

// What the device's clock did not see: planning, uploading the batch, and the ranks' agreeing on each step.
function otherTime(run) {
  const phases = meanOf(run, "forward_s") + meanOf(run, "backward_s") + meanOf(run, "optimizer_s");
  return wholeStep(run) === null ? null : Math.max(meanOf(run, "step_s") - phases, 0);
}

const PARTS = [
  { title: "data", colour: hueColour(48), value: (run) => meanOf(run, "data_s") },
  { title: "forward", colour: hueColour(185), value: (run) => meanOf(run, "forward_s") },
  { title: "backward", colour: hueColour(235), value: (run) => meanOf(run, "backward_s") },
  { title: "optimizer", colour: hueColour(330), value: (run) => meanOf(run, "optimizer_s") },
  { title: "other", colour: "var(--quiet)", value: otherTime },
];

function deviceOf(run) {
  if (typeof run.device !== "string") return null;
  const threads = run.device === "cpu" ? `, ${plural(run.threads, "thread")}` : "";
  return `${run.ranks > 1 ? `${run.ranks} × ` : ""}${run.device}${threads}`;
}

function setUpTime() {
  const longest = Math.max(...runs.map(wholeStep));
  const share = (seconds, run) => `${Math.round((100 * seconds) / wholeStep(run)) || 0}%`;

  function stack(_, run) {
    const pieces = PARTS.map(({ title, colour, value }) =>
      html("span", {
        style: `${tinted(colour)}; width: ${(100 * value(run)) / longest}%`,
        title: `${title}: ${share(value(run), run)}`,
      }),
    );
    return html("div", { class: "stack" }, ...pieces);
  }

  const showPart = (seconds, run) =>
    html("span", {}, `${secondsText(seconds)} `, html("span", { class: "quiet" }, share(seconds, run)));
  const columns = [
    { title: "run", value: (run) => run.name, show: (_, run) => runLabel(run) },
    { title: "a step", number: true, value: wholeStep, show: secondsText },
    { title: "its parts", value: wholeStep, show: stack },
    ...PARTS.map(({ title, colour, value }) => ({ title, value, number: true, mark: swatch(colour), show: showPart })),
    { title: "peak memory", number: true, value: (run) => overallOf(run, "peak_bytes")?.max, show: bytesText },
    { title: "device", value: deviceOf },
  ];
  byId("time-section").hidden = !(longest > 0);
  makeTable(byId("time"), columns, (run) => run.chosen && run.matches && wholeStep(run) !== null);
}
