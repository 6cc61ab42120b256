// Tables with a row for each run, which a click on a heading sorts.
//
// A column is {title, value, show, number, mark}. `value(run)` is what it sorts by, and null or undefined where a run
// has none. `show(value, run)` gives the cell's text or element. `mark` stands before the title.

const isAbsent = (value) => value === null || value === undefined;

function tableCell(column, run) {
  const value = column.value(run);
  const content = isAbsent(value) ? "–" : (column.show ?? String)(value, run);
  const title = typeof content === "string" && content.length > 40 ? content : undefined;
  return html("td", { class: column.number ? "number" : undefined, title }, content);
}

// Runs without a value stay at the end in both directions.
function sortedBy(column, direction) {
  const present = runs.filter((run) => !isAbsent(column.value(run)));
  present.sort((a, b) => direction * compare(column.value(a), column.value(b)));
  return [...present, ...runs.filter((run) => isAbsent(column.value(run)))];
}

// Columns that no run has a value for are left out.
function makeTable(table, allColumns, isListed) {
  const columns = allColumns.filter((column) => runs.some((run) => !isAbsent(column.value(run))));
  const pick = (run) => ({ onpointerenter: () => announce("pick", run), onpointerleave: () => announce("pick", null) });
  const rows = new Map(
    runs.map((run) => [run, html("tr", pick(run), ...columns.map((column) => tableCell(column, run)))]),
  );
  const body = html("tbody", {}, ...rows.values());
  const headings = columns.map((column) => {
    const heading = html("th", { scope: "col", class: column.number ? "number" : undefined }, column.mark ?? "");
    return fill(heading, {}, [html("button", { onclick: () => sort(column, heading) }, column.title)]);
  });

  function sort(column, heading) {
    const descending = heading.getAttribute("aria-sort") === "ascending";
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    body.replaceChildren(...sortedBy(column, descending ? -1 : 1).map((run) => rows.get(run)));
  }

  table.append(html("thead", {}, html("tr", {}, ...headings)), body);
  listen("runs", () => {
    for (const [run, row] of rows) {
      row.hidden = !isListed(run);
      row.style.setProperty("--colour", run.colour);
    }
  });
}

const runLabel = (run, ...before) =>
  html("label", { title: run.name }, ...before, html("span", { class: "swatch" }), run.name);

function choiceColumn() {
  const boxes = new Map();
  const matching = () => runs.filter((run) => run.matches);
  const all = html("input", {
    type: "checkbox",
    "aria-label": "Show all runs",
    onchange: () => choose(matching(), all.checked),
  });
  listen("runs", () => {
    for (const [run, box] of boxes) box.checked = run.chosen;
    all.checked = matching().every((run) => run.chosen);
    all.indeterminate = !all.checked && matching().some((run) => run.chosen);
  });
  function show(_, run) {
    const box = html("input", { type: "checkbox", onchange: () => choose([run], box.checked) });
    boxes.set(run, box);
    return runLabel(run, box);
  }
  return { title: "run", mark: all, value: (run) => run.name, show };
}

function bestColumns() {
  return unique(runs.flatMap((run) => run.best?.metric ?? [])).flatMap((metric) => {
    const of = (run) => (run.best?.metric === metric ? run : undefined);
    const show = (value, run) =>
      html(
        "span",
        { class: run.is_best ? "best" : undefined, title: `at step ${stepText(run.best.step)}` },
        `${run.is_best ? "★ " : ""}${numberText(value, 5)}`,
      );
    const showMean = (mean, run) => `${numberText(mean)} ± ${numberText(run.seeds.std ?? NaN, 2)}`;
    return [
      { title: `best ${metric}`, number: true, value: (run) => of(run)?.best.value, show },
      { title: "over seeds", number: true, value: (run) => of(run)?.seeds?.mean, show: showMean },
    ];
  });
}

// A loss that is not finite sorts as text does, after every number.
function lastLoss(run) {
  const loss = overallOf(run, "loss");
  return loss && (loss.last ?? "not finite");
}

function setUpRunTable() {
  const keyColumns = report.keys.map((title, i) => ({
    title,
    value: (run) => run.cells[i],
    number: runs.every((run) => run.cells[i] === null || !Number.isNaN(asNumber(run.cells[i]))),
  }));
  const showStep = (step, run) => stepText(step) + (run.steps > step ? ` of ${stepText(run.steps)}` : "");
  const showLoss = (loss) => (typeof loss === "string" ? html("span", { class: "bad" }, loss) : numberText(loss));
  const columns = [
    choiceColumn(),
    { title: "state", value: (run) => run.state, show: (state) => html("span", { class: state }, state) },
    { title: "step", number: true, value: (run) => run.step, show: showStep },
    ...keyColumns,
    ...bestColumns(),
    { title: "last loss", number: true, value: lastLoss, show: showLoss },
    { title: "skipped steps", number: true, value: (run) => run.skipped || null },
    { title: "time", number: true, value: (run) => run.seconds || null, show: secondsText },
  ];
  makeTable(byId("runs"), columns, (run) => run.matches);

  const damage = runs
    .filter((run) => run.damaged)
    .map((run) => `${run.name}: ${plural(run.damaged, "damaged line")} of metrics.jsonl left out.`);
  listen("runs", () => {
    const shown = shownRuns().length;
    byId("notes").textContent = [
      ...(shown < runs.length ? [`Showing ${shown} of ${runs.length}.`] : []),
      ...damage,
    ].join(" ");
  });
}
