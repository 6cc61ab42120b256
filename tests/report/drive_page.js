// Uses the page of check_browser.sh as a reader would, and says on the console what is wrong.

// A browser that only dumps the page makes no frames.
window.requestAnimationFrame = (draw) => setTimeout(draw);
window.cancelAnimationFrame = (frame) => clearTimeout(frame);

const drawn = () => new Promise((done) => setTimeout(done));
const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent).join("|");
const count = (selector) => document.querySelectorAll(selector).length;

function expect(what, got, wanted) {
  if (got !== wanted) console.error(`${what}: ${got}, not ${wanted}`);
}

async function set(id, property, value, event) {
  byId(id)[property] = value;
  byId(id).dispatchEvent(new Event(event));
  await drawn();
}

async function drive() {
  await set("filter", "value", "", "input");
  const names = "#runs tbody tr:not([hidden]) td:first-child";
  const rate = [...document.querySelectorAll("#runs th button")].find((button) => button.textContent === "lr");
  rate.click();
  expect("rising rates", texts(names), "c|<b>a|b");
  rate.click();
  expect("falling rates", texts(names), "b|<b>a|c");

  expect("sets", texts("#curves h3"), "Training|Validation on x");
  expect("marks of faults and skips", count(".faults, .skips"), 6);
  const chart = document.querySelector(".charts figure > svg");
  chart.dispatchEvent(new KeyboardEvent("keydown", { key: "End" }));
  expect("the tip", texts("#tip b"), "step 3|2|2|2");
  await set("smoothing", "value", 0.5, "input");
  chart.dispatchEvent(new KeyboardEvent("keydown", { key: "End" }));
  expect("the smoothed tip", texts("#tip b"), "step 3|3|3|3");
  await set("log", "checked", true, "change");
  expect("notes", texts(".charts figcaption .quiet"), "3 not finite|3 not above 0");

  await set("filter", "value", "lr=0.001", "input");
  expect("filtered runs", texts(names), "b");
  expect("filtered curves", count(".series"), 2);
  console.log("driven to the end");
}

drive();
