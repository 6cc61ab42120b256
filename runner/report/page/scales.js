// From values to pixels. A scale is a function, with the `ticks` that its axis shows.

function roundTicks(low, high, most, least = 0) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(least, [1, 2, 5, 10].find((factor) => factor * power >= rough) * power);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}

function linearScale([low, high], from, to) {
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.inverse = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return scale;
}

function stepScale([low, high], from, to) {
  const range = high > low ? [low, high] : [Math.max(low - 1, 0), high + 1];
  return Object.assign(linearScale(range, from, to), { ticks: roundTicks(...range, Math.max((to - from) / 48, 2), 1) });
}

// It leaves some room at both ends, also around a value that never changes.
function padded(low, high) {
  const room = high - low > Math.abs(high) * 1e-6 ? (high - low) * 0.05 : Math.abs(high) * 0.1 || 1;
  return [low - room, high + room];
}

function valueScale(low, high, from, to) {
  const range = padded(low, high);
  return Object.assign(linearScale(range, from, to), { ticks: roundTicks(...range, 6) });
}

function logScale(low, high, from, to) {
  const range = padded(Math.log10(low), Math.log10(high));
  const linear = linearScale(range, from, to);
  const [bottom, top] = range.map((power) => 10 ** Math.min(power, 301));
  const powers = roundTicks(Math.floor(range[0]), range[1] + 1, 6, 1).map((power) => 10 ** power);
  const decades = range[1] - range[0];
  const ticks =
    decades < 1 ? roundTicks(bottom, top, 5) : decades < 2.2 ? powers.flatMap((p) => [p, 2 * p, 5 * p]) : powers;
  return Object.assign((value) => linear(Math.log10(value)), { ticks: ticks.filter((t) => t >= bottom && t <= top) });
}
