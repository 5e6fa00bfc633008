
// The drawings. Times are on logarithmic scales, so equal steps are equal factors.

const mostBins = 40;
const heatStops = [[253, 231, 120], [120, 200, 130], [40, 145, 150], [50, 85, 140], [45, 25, 85]];
const lineColours = ["#1f77b4", "#e07b1a", "#2b9a66", "#c8453c", "#8e6bbf", "#9a7b4f", "#d16ba5", "#7f8794"];

/** From the fastest at 0 to the slowest at 1. */
function heatColour(share) {
  const at = Math.min(Math.max(share, 0), 1) * (heatStops.length - 1);
  const low = Math.min(Math.floor(at), heatStops.length - 2);
  const mixed = heatStops[low].map((channel, i) => Math.round(channel + (heatStops[low + 1][i] - channel) * (at - low)));
  return `rgb(${mixed})`;
}

/** Sorted values in runs: by powers of two where they are many and far apart, as grids are. */
function binned(values) {
  const isWide = values.length > 20 && values.every((value) => value > 0) && values.at(-1) / values[0] >= 256;
  const octaves = isWide ? groupBy(values, (value) => Math.floor(Math.log2(value))) : [];
  if (isWide && octaves.length <= mostBins) return octaves;
  const each = Math.ceil(values.length / mostBins);
  return Array.from({ length: Math.ceil(values.length / each) }, (_, i) => values.slice(i * each, (i + 1) * each));
}

function heatAxis(search, column) {
  const valueOf = (result) => search.value(column, result) ?? "–";
  const bins = binned(distinct(search.times.map((_, i) => valueOf(i))).sort(valueOrder));
  const places = new Map(bins.flatMap((bin, place) => bin.map((value) => [value, place])));
  return {
    labels: bins.map((bin) => (bin.length > 1 ? `${bin[0]}…${bin.at(-1)}` : bin[0])),
    placeOf: (result) => places.get(valueOf(result)),
  };
}

function heatCells(search, across, up) {
  const cells = new Map();
  search.times.forEach((time, result) => {
    const [x, y] = [across.placeOf(result), up.placeOf(result)];
    const key = `${x} ${y}`;
    if (!cells.has(key)) cells.set(key, { x, y, time: Infinity, count: 0 });
    const cell = cells.get(key);
    cell.count += 1;
    cell.holdsBest ||= result === search.best;
    if (time > 0 && time < cell.time) Object.assign(cell, { time, result });
  });
  return [...cells.values()];
}

function heatLegend(left, top, fastest, slowest, isCapped) {
  const steps = 40;
  return [
    Array.from({ length: steps }, (_, i) =>
      svg("rect", { x: left + 5 * i, y: top, width: 5.5, height: 9, fill: heatColour(i / (steps - 1)) })),
    svg("text", { x: left - 6, y: top + 9, "text-anchor": "end" }, timeText(fastest)),
    svg("text", { x: left + 5 * steps + 6, y: top + 9 }, timeText(slowest) + (isCapped ? " or more" : "")),
  ];
}

/** Each cell has the best time over all other parameters. `up` is undefined if only one varies. */
function heatMap(search, acrossColumn, upColumn) {
  const across = heatAxis(search, acrossColumn);
  const up = upColumn ? heatAxis(search, upColumn) : { labels: [""], placeOf: () => 0 };
  const cells = heatCells(search, across, up);
  const times = cells.map((cell) => cell.time).filter(Number.isFinite);
  const fastest = smallest(times);
  // A few very slow cells would leave all the others one colour.
  const slowest = Math.min(largest(times), 8 * fastest);
  const shareOf = (time) => (slowest > fastest ? Math.log(time / fastest) / Math.log(slowest / fastest) : 0);

  const longest = (labels) => Math.min(largest(labels.map((label) => label.length)), 14);
  const [width, left] = [600, 30 + 6.5 * longest(up.labels)];
  const cellWidth = (width - left) / across.labels.length;
  const cellHeight = Math.min(56, Math.max(13, 340 / up.labels.length));
  const bottom = 2 + cellHeight * up.labels.length;
  const isSlanted = 6.5 * longest(across.labels) > cellWidth - 2;
  const below = bottom + 18 + (isSlanted ? 5.5 * longest(across.labels) : 0);

  const drawCell = ({ x, y, time, count, result, holdsBest }) => {
    const box = { x: left + x * cellWidth, y: bottom - (y + 1) * cellHeight, width: cellWidth - 1, height: cellHeight - 1 };
    const hasRun = Number.isFinite(time);
    const colour = hasRun && shareOf(time) > 0.42 ? "#fff" : "#10151d";
    const label = hasRun ? cellWidth > 31 && (time / fastest).toFixed(time < 10 * fastest ? 2 : 0) : "×";
    return svg("g", { class: "cell" },
      svg("title", {}, hasRun ? `${timeText(time)}, the best of ${count}: ${search.describe(result)}` : `${count} failed`),
      svg("rect", { ...box, fill: hasRun ? heatColour(shareOf(time)) : "#c9ced6" }),
      holdsBest && svg("rect", { x: box.x + 1, y: box.y + 1, width: box.width - 2, height: box.height - 2, fill: "none", stroke: "#d0271d", "stroke-width": 2 }),
      label && svg("text", { x: box.x + box.width / 2, y: box.y + box.height / 2 + 4, "text-anchor": "middle", style: `fill: ${colour}` }, label));
  };
  return svg("svg", { viewBox: `0 0 ${width} ${below + 44}`, role: "img", "aria-label": "Heat map of time" },
    cells.map(drawCell),
    up.labels.map((label, y) =>
      svg("text", { x: left - 6, y: bottom - (y + 0.5) * cellHeight + 4, "text-anchor": "end" }, shortened(label, 14))),
    across.labels.map((label, x) =>
      svg("text", {
        transform: `translate(${left + (x + 0.5) * cellWidth + (isSlanted ? 3 : 0)} ${bottom + (isSlanted ? 9 : 14)}) rotate(${isSlanted ? -60 : 0})`,
        "text-anchor": isSlanted ? "end" : "middle",
      }, shortened(label, 14))),
    svg("text", { x: (left + width) / 2, y: below + 12, "text-anchor": "middle", "font-weight": 600 }, acrossColumn.label),
    svg("text", { transform: `translate(10 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle", "font-weight": 600 }, upColumn?.label),
    heatLegend((left + width) / 2 - 100, below + 26, fastest, slowest, largest(times) > slowest));
}

/** The evaluations, counted from 1, at which the best time fell. */
function improvements(search) {
  const steps = [];
  search.times.forEach((time, i) => {
    if (time > 0 && time < (steps.at(-1)?.time ?? Infinity)) steps.push({ evaluation: i + 1, time });
  });
  return steps;
}

function bestSoFarChart(lines) {
  const [width, height, left, top, bottom] = [500, 230, 66, 8, 192];
  const steps = lines.map(improvements);
  const times = steps.flat().map((step) => step.time);
  const [low, high] = [smallest(times) / 1.04, largest(times) * 1.04];
  const most = Math.max(2, largest(lines.map((search) => search.times.length)));
  const isLong = most > 60;
  const xOf = (n) => left + (width - left - 22) * (isLong ? Math.log(n) / Math.log(most) : (n - 1) / (most - 1));
  const yOf = (time) => bottom - ((bottom - top) * Math.log(time / low)) / Math.log(high / low);
  const marks = isLong
    ? [1, 10, 100, 1e3, 1e4, 1e5, 1e6].filter((n) => xOf(n) < xOf(most) - 40)
    : [0, 0.25, 0.5, 0.75].map((share) => 1 + Math.floor(share * (most - 1)));
  const levels = distinct([0, 1, 2, 3, 4].map((i) => Number((low * 1.04 * (high / low / 1.0816) ** (i / 4)).toPrecision(3))));

  const drawLine = (search, i) => {
    const path = steps[i].map(({ evaluation, time }, n) => (n === 0 ? `M${xOf(evaluation)} ${yOf(time)}` : `H${xOf(evaluation)}V${yOf(time)}`));
    const last = steps[i].at(-1);
    return svg("g", { class: "line" },
      svg("title", {}, `${search.gpu}: ${timeText(last.time)} at evaluation ${last.evaluation}`),
      svg("path", { d: `${path.join("")}H${xOf(search.times.length)}`, fill: "none", stroke: lineColours[i], "stroke-width": i === 0 ? 2.5 : 1.5 }),
      svg("circle", { cx: xOf(last.evaluation), cy: yOf(last.time), r: 3.5, fill: lineColours[i] }));
  };
  return [
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Best time so far against evaluations" },
      levels.map((time) => [
        svg("line", { x1: left, x2: xOf(most), y1: yOf(time), y2: yOf(time) }),
        svg("text", { x: left - 6, y: yOf(time) + 4, "text-anchor": "end" }, timeText(time)),
      ]),
      distinct([...marks, most]).map((n) => svg("text", { x: xOf(n), y: bottom + 16, "text-anchor": "middle" }, countText(n))),
      svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle", "font-weight": 600 }, "evaluations"),
      lines.map(drawLine).reverse()),
    lines.length > 1 && html("div", { class: "controls" }, lines.map((search, i) =>
      html("span", { class: "key" }, html("i", { style: `background: ${lineColours[i]}` }), search.gpu))),
  ];
}

/** Each point is a configuration whose energy was measured. A line joins the Pareto front. */
function energyChart(search) {
  const [width, height, left, top, bottom] = [500, 260, 66, 8, 222];
  const points = search.energies;
  const axis = (values, from, to) => {
    const [low, high] = [smallest(values) / 1.03, largest(values) * 1.03];
    return {
      at: (value) => from + ((to - from) * Math.log(value / low)) / Math.log(high / low),
      marks: [0.05, 0.35, 0.65, 0.95].map((share) => low * (high / low) ** share),
    };
  };
  const x = axis(points.map((point) => point.time), left, width - 22);
  const y = axis(points.map((point) => point.energy), bottom, top);
  const front = points.filter((point) => point.isOnFront);
  const drawPoint = ({ result, time, energy, isOnFront }) =>
    svg("g", { class: isOnFront ? "point front" : "point" },
      svg("title", {}, `${timeText(time)}, ${energyText(energy)}: ${search.describe(result)}`),
      svg("circle", {
        cx: x.at(time), cy: y.at(energy), r: isOnFront ? 4.5 : 3, fill: lineColours[isOnFront ? 0 : 7],
        stroke: result === search.best ? "#d0271d" : "none", "stroke-width": 2,
      }));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Energy against time" },
    y.marks.map((energy) => [
      svg("line", { x1: left, x2: width - 22, y1: y.at(energy), y2: y.at(energy) }),
      svg("text", { x: left - 6, y: y.at(energy) + 4, "text-anchor": "end" }, energyText(energy)),
    ]),
    x.marks.map((time) => svg("text", { x: x.at(time), y: bottom + 16, "text-anchor": "middle" }, timeText(time))),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle", "font-weight": 600 }, "time"),
    svg("path", { d: `M${front.map((point) => `${x.at(point.time)} ${y.at(point.energy)}`).join("L")}`, fill: "none", stroke: lineColours[0] }),
    points.map(drawPoint));
}
