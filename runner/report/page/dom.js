// Making elements, and numbers as text. A run's words reach the page as text nodes and attributes, never as markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const tinted = (colour) => `--colour: ${colour}`;
const swatch = (colour) => html("span", { class: "swatch", style: tinted(colour) });
const hueColour = (hue) => `hsl(${hue} 68% var(--lightness))`;

const unique = (values) => [...new Set(values)];
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function numberText(value, digits = 4) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e6))
    return Number(value.toExponential(digits - 1))
      .toExponential()
      .replace("+", "");
  return String(Number(value.toPrecision(digits)));
}

const stepText = (step) => step.toLocaleString("en");

function secondsText(seconds) {
  if (seconds < 1) return `${numberText(Number((seconds * 1000).toFixed(2)), 3)} ms`;
  const [unit, length] = seconds < 120 ? ["s", 1] : seconds < 7200 ? ["min", 60] : ["h", 3600];
  return `${numberText(seconds / length, 3)} ${unit}`;
}

const bytesText = (bytes) =>
  bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(2)} GiB`;

const collator = new Intl.Collator("en", { numeric: true });
const asNumber = (value) => (typeof value === "string" && !value.trim() ? NaN : Number(value));

// Numbers come first and go by their size, so that 1e-05 stands before 0.0002.
function compare(a, b) {
  const x = asNumber(a);
  const y = asNumber(b);
  if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
  return Number.isNaN(x) ? collator.compare(a, b) : x - y;
}
