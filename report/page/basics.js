"use strict";

// The data, and the elements that everything is made of. Text enters the page only as text nodes.

const packed = JSON.parse(document.getElementById("data").textContent);
const word = (number) => packed.words[number];
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

function valueOrder(a, b) {
  return Number.isFinite(a - b) ? a - b : naturalOrder(a, b);
}

/** One kernel's results for one size and GPU. A time below 0 numbers a kind of failure. */
class Search {
  constructor(kernel, [size, gpu, source, codes, times, verdict, [unit, top], energies]) {
    Object.assign(this, { of: kernel, kernel: kernel.name, codes, times });
    Object.assign(this, { size: word(size), gpu: word(gpu), source: word(source) });
    this.rateUnit = word(unit);
    this.top = top.map(([result, time, spread, registers, rate]) => ({ result, time, spread, registers, rate }));
    this.energies = energies.map(([result, time, energy, isOnFront]) => ({ result, time, energy, isOnFront }));
    this.best = -1;
    times.forEach((time, i) => {
      if (time > 0 && (this.best < 0 || time < times[this.best])) this.best = i;
    });
    this.time = this.best < 0 ? 0 : times[this.best];
    this.startTime = Math.max(times[0], 0) || times.find((time) => time > 0) || 0;
    if (verdict) [this.best, this.time, this.startTime] = verdict;
    this.lacksDefault = !verdict && !kernel.columns.some((column) => column.isLaunch);
    this.gain = this.time > 0 ? this.startTime / this.time : 0;
  }

  /** Undefined where that result has no such parameter. */
  value(column, result) {
    const start = result * this.of.stride + column.offset;
    return column.values[parseInt(this.codes.slice(start, start + column.width), 36) - 1];
  }

  /** The columns that differ between its results. */
  get varying() {
    this.varyingColumns ??= this.of.columns.filter((column) =>
      this.times.some((_, result) => this.value(column, result) !== this.value(column, 0)));
    return this.varyingColumns;
  }

  /** It leaves out the parameters that are fixed, unless all are. */
  describe(result) {
    return (this.varying.some((column) => !column.isLaunch) ? this.varying : this.of.columns)
      .filter((column) => !column.isLaunch && this.value(column, result) !== undefined)
      .map((column) => `${column.name}=${this.value(column, result)}`)
      .join(", ");
  }

  get text() {
    return this.best < 0 ? "nothing ran" : this.describe(this.best);
  }
}

const searches = packed.kernels.flatMap((kernel) => {
  kernel.stride = 0;
  for (const column of kernel.columns) {
    column.offset = kernel.stride;
    kernel.stride += column.width;
  }
  return kernel.searches.map((search) => new Search(kernel, search));
});

const choices = packed.choices.map((row) => {
  const [kernel, symbol, size, gpu, text, origin] = row.slice(0, 6).map(word);
  const [usageStart, usageEnd, time, gain] = row.slice(6);
  return { kernel, symbol, size, gpu, text, origin, usageStart, usageEnd, time, gain };
});

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

const distinct = (items) => [...new Set(items)];
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const countText = (count) => count.toLocaleString("en");
const gainText = (gain) => `${gain.toFixed(gain < 100 ? 2 : 0)}×`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function timeText(microseconds) {
  if (!(microseconds > 0)) return "–";
  const [unit, size] = [["s", 1e6], ["ms", 1e3]].find(([, least]) => microseconds >= least) ?? ["µs", 1];
  return `${Number((microseconds / size).toPrecision(4))} ${unit}`;
}

function energyText(joules) {
  if (joules >= 1) return `${Number(joules.toPrecision(3))} J`;
  return joules >= 1e-3 ? `${Number((1e3 * joules).toPrecision(3))} mJ` : `${Number((1e6 * joules).toPrecision(3))} µJ`;
}

function meter(text, share, kind = "") {
  const bar = html("i", { style: `width: ${100 * Math.max(share, 0)}%` });
  return html("div", { class: `meter ${kind}` }, html("span", {}, text), html("div", {}, bar));
}

/** Each option is a label. `choose` gets its position. */
function menu(label, options, chosen, choose) {
  const list = html("select", { name: label, change: () => choose(list.selectedIndex) },
    options.map((option) => html("option", {}, option)));
  list.selectedIndex = chosen;
  return html("label", {}, `${label} `, list);
}

/** A column is `[heading, class, cell of a row]`. A long table shows its start, and has a filter. */
function table(rows, columns, textOf) {
  const firstRows = 12;
  const body = html("tbody");
  let shown = firstRows;
  const more = html("button", { click: () => draw(shown * 8) });
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", input: () => draw(firstRows) });
  function draw(most) {
    shown = most;
    const wanted = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = rows.filter((row) => wanted.every((part) => textOf(row).toLowerCase().includes(part)));
    body.replaceChildren(...matches.slice(0, shown).map((row) =>
      html("tr", {}, columns.map(([, kind, cell]) => html("td", { class: kind }, cell(row))))));
    more.hidden = matches.length <= shown;
    more.textContent = `Show more of ${countText(matches.length)}`;
  }
  draw(firstRows);
  const headings = columns.map(([heading, kind]) => html("th", { class: kind === "number" ? kind : undefined }, heading));
  return [
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    rows.length > firstRows && html("div", { class: "controls" }, filter, more),
  ];
}

function section(id, title, explanation, ...contents) {
  return html("section", { id }, html("h2", {}, title), html("p", {}, explanation), contents);
}
