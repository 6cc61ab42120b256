// The page's heading and its general controls, and the start of its parts.

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  function apply() {
    const choice = byId("theme").value;
    document.documentElement.dataset.theme = choice === "system" ? (system.matches ? "dark" : "light") : choice;
  }
  system.addEventListener("change", apply);
  byId("theme").addEventListener("change", apply);
  apply();
}

function setUpHeading() {
  const states = unique(runs.map((run) => run.state)).map(
    (state) => `${runs.filter((run) => run.state === state).length} ${state}`,
  );
  document.title = `${report.title} – Cairn`;
  byId("title").textContent = report.title;
  byId("subtitle").textContent = `${plural(runs.length, "run")}: ${states.join(", ")}. As of ${report.made}.`;
}

function setUpConfig() {
  const details = byId("config");
  details.hidden = !report.config;
  if (!report.config) return;
  details.querySelector("summary").textContent = `The config of ${runs[report.config.run].name}`;
  details.querySelector("pre").textContent = report.config.text;
}

// Beyond the palette's colours, a key tells more than a run's name does.
function setUpColours() {
  const menu = byId("colour");
  menu.append(...["run", ...report.keys].map((name) => html("option", {}, name)));
  menu.selectedIndex = runs.length > HUES.length && report.keys.length ? 1 : 0;
  menu.addEventListener("change", () => colourRuns(menu.selectedIndex - 1));
  colourRuns(menu.selectedIndex - 1);
}

setUpTheme();
setUpHeading();
setUpRunTable();
setUpCurves();
setUpTime();
setUpPictures();
setUpConfig();
setUpColours();
byId("filter").addEventListener("input", (event) => filterRuns(event.target.value));
