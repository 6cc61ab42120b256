// The validations' pictures: of every run that is shown, the last up to the chosen step.

function pictureFigure(run, { name, step, src }) {
  const caption = [
    swatch(run.colour),
    html("b", {}, run.name),
    html("span", { class: "quiet" }, `${name}, step ${stepText(step)}`),
  ];
  const image = html("img", { src, alt: `The prediction for ${name} at step ${step}` });
  const zoom = html("button", { title: "Enlarge or shrink", onclick: () => figure.classList.toggle("large") }, image);
  const figure = html("figure", {}, html("figcaption", {}, ...caption), zoom);
  return figure;
}

function setUpPictures() {
  const all = runs.flatMap((run) => run.pictures);
  const names = unique(all.map((picture) => picture.name));
  const steps = unique(all.map((picture) => picture.step)).sort((a, b) => a - b);
  byId("pictures-section").hidden = !all.length;
  if (!all.length) return;

  const [sample, slider] = [byId("sample"), byId("picture-step")];
  sample.append(html("option", {}, "all"), ...names.map((name) => html("option", {}, name)));
  sample.selectedIndex = runs.filter((run) => run.pictures.length).length > 1 ? 1 : 0;
  slider.max = steps.length - 1;
  slider.value = slider.max;
  slider.disabled = steps.length < 2;

  function draw() {
    const step = steps[slider.value];
    const wanted = sample.selectedIndex ? [names[sample.selectedIndex - 1]] : names;
    const latest = (run, name) => run.pictures.findLast((picture) => picture.name === name && picture.step <= step);
    const figures = shownRuns().map((run) =>
      wanted.flatMap((name) => latest(run, name) ?? []).map((picture) => pictureFigure(run, picture)),
    );
    const without = figures.filter((some) => !some.length).length;
    byId("picture-step-text").value = stepText(step);
    slider.setAttribute("aria-valuetext", `step ${step}`);
    byId("pictures").replaceChildren(...figures.flat());
    byId("pictures-note").textContent =
      `${without ? `The page has no such picture for ${plural(without, "run")}. ` : ""}` +
      "Each logdir's pictures/ has all of them, at full size.";
  }

  sample.addEventListener("change", draw);
  slider.addEventListener("input", draw);
  listen("runs", draw);
}
