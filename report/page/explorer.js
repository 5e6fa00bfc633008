
// One search at a time: its heat map, its progress, which parameters mattered, and its fastest results.

/** Where no value was timed twice. */
const unknownShare = -0.5;

/**
 * The share of the variance in log time that the column's value explains by itself, less what so
 * many values would explain by chance (epsilon squared).
 */
function importance(search, column) {
  const groups = new Map();
  let [count, sum, squares] = [0, 0, 0];
  search.times.forEach((time, result) => {
    if (time <= 0) return;
    const [value, log] = [search.value(column, result), Math.log(time / search.time)];
    const group = groups.get(value) ?? { count: 0, sum: 0 };
    groups.set(value, { count: group.count + 1, sum: group.sum + log });
    [count, sum, squares] = [count + 1, sum + log, squares + log * log];
  });
  const total = squares - (sum * sum) / count;
  if (total < 1e-12) return 0;
  if (count <= groups.size) return unknownShare;
  const between = [...groups.values()].reduce((all, group) => all + group.sum ** 2 / group.count, 0) - (sum * sum) / count;
  return Math.max(0, 1 - ((1 - between / total) * (count - 1)) / (count - groups.size));
}

/** Those that differ between the search's results, the most important first. */
function varyingColumns(search) {
  return search.varying
    .map((column) => ({
      ...column,
      label: column.isLaunch ? `${column.name} as launched` : column.name,
      share: column.isLaunch ? -1 : importance(search, column),
    }))
    .sort((a, b) => b.share - a.share);
}

/** Parameters called grid and block, or else those that mattered most. Switches make a poor map. */
function firstAxes(columns) {
  const rank = ({ name, isLaunch, values }) => {
    if (isLaunch) return 4;
    if (/^grid/i.test(name)) return 0;
    if (/^block/i.test(name)) return 1;
    return values.length > 2 ? 2 : 3;
  };
  const order = (a, b) => rank(a) - rank(b) || (rank(a) < 2 ? naturalOrder(a.name, b.name) : 0);
  return columns.map((_, i) => i).sort((a, b) => order(columns[a], columns[b])).slice(0, 2);
}

function panel(id, title, explanation, ...contents) {
  return html("div", { id }, html("h3", {}, title), html("p", {}, explanation), contents);
}

function heatPanel(search, columns) {
  if (columns.length === 0) return panel("heat", "Heat map", "No parameter varies in this search.");
  const axes = firstAxes(columns);
  const picture = html("div");
  const draw = () => picture.replaceChildren(heatMap(search, columns[axes[0]], columns[axes[1]]));
  const axisMenu = (label, axis) => menu(label, columns.map((column) => column.label), axes[axis], (chosen) => {
    axes[axis] = chosen;
    draw();
  });
  draw();
  return panel("heat", "Heat map",
    "Each cell's best time, over that of the fastest cell. The winner has a red frame, × failed, and a blank was not tried.",
    columns.length > 1 && html("div", { class: "controls" }, axisMenu("Across", 0), axisMenu("Up", 1)), picture);
}

function importancePanel(search, columns) {
  const parameters = columns.filter((column) => !column.isLaunch);
  return parameters.length > 0 && panel("importance", "Which parameters mattered",
    "The share of the variance in log time that each explains alone, among the configurations tried.",
    table(parameters, [
      ["Parameter", "name", (column) => column.name],
      ["Share", "", ({ share }) => (share === unknownShare ? html("small", {}, "too few results") : meter(`${Math.round(100 * share)}%`, share))],
      ["Winner's", "number", (column) => search.value(column, search.best) ?? "–"],
    ], (column) => column.name));
}

function topPanel(search) {
  return panel("top", search.energies.length > 0 ? "The best configurations" : "The fastest configurations",
    "The winner comes first. The spread is the interquartile range of a configuration's samples, over their median.",
    table(search.top, [
      ["Time", "number", (row) => timeText(row.time)],
      ["Spread", "number", (row) => (row.spread < 0 ? "–" : `${(100 * row.spread).toFixed(1)}%`)],
      ["Registers", "number", (row) => row.registers || "–"],
      [search.rateUnit, "number", (row) => Number(row.rate.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 10 })],
      ["Parameters", "code", (row) => search.describe(row.result)],
    ], (row) => search.describe(row.result)));
}

function searchPanels(search) {
  if (search.best < 0) return html("p", {}, `None of its ${countText(search.times.length)} configurations ran.`);
  const columns = varyingColumns(search);
  const peers = searches.filter((other) =>
    other !== search && other.of === search.of && other.size === search.size && other.best >= 0);
  return html("div", { class: "panels" },
    heatPanel(search, columns),
    html("div", {},
      panel("progress", "Best so far", `${countText(search.times.length)} configurations, in the order tried.`,
        bestSoFarChart([search, ...peers].slice(0, lineColours.length))),
      importancePanel(search, columns)),
    topPanel(search),
    search.energies.length > 0 && panel("energy", "Time against energy",
      "The line is the Pareto front: no other configuration beats these in both. The winner has a red ring.",
      energyChart(search)));
}

function explorerSection() {
  if (searches.length === 0) return null;
  const byKernel = groupBy(searches, (search) => search.kernel);
  const searchMenu = html("span");
  const view = html("div");
  const show = (search) => view.replaceChildren(searchPanels(search));
  const showKernel = (position) => {
    const own = byKernel[position];
    const label = (search) => `${search.size === "any" ? "" : `${search.size} on `}${search.gpu} (${search.source})`;
    searchMenu.replaceChildren(menu("Search", own.map(label), 0, (chosen) => show(own[chosen])));
    show(own[0]);
  };
  showKernel(0);
  return section("searches", "Searches", "",
    html("div", { class: "controls" }, menu("Kernel", byKernel.map(([first]) => first.kernel), 0, showKernel), searchMenu), view);
}
