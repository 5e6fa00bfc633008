
// The sections that cover all kernels at once.

const winners = [...choices, ...searches];
const gpus = distinct(winners.map((row) => row.gpu)).sort(naturalOrder);
const hasBand = (row) => row.usageStart > 0 || row.usageEnd < 100;
const rowText = (row) => `${row.kernel} ${row.symbol ?? ""} ${row.size} ${row.gpu}`;

/** What a row is for, besides its kernel and GPU. */
function caseText(row) {
  const usage = hasBand(row) && `usage ${row.usageStart}–${row.usageEnd}%`;
  return [row.size !== "any" && row.size, usage].filter(Boolean).join(", ") || "any";
}

/** A function's name without its namespaces and arguments. */
function kernelCell(row) {
  const name = (row.symbol ?? "").replaceAll("(anonymous namespace)", "").split(/[(<]/)[0].split("::").at(-1);
  return [row.kernel, name && html("small", { title: row.symbol }, name)];
}

function summaryTiles() {
  const gains = winners.filter((row) => !row.lacksDefault).map((row) => row.gain).filter((gain) => gain > 0);
  const meanGain = Math.exp(gains.reduce((sum, gain) => sum + Math.log(gain), 0) / gains.length);
  const results = searches.reduce((sum, search) => sum + search.times.length, 0);
  const failed = searches.reduce((sum, search) => sum + search.times.filter((time) => time < 0).length, 0);
  const tile = (figure, label) => html("div", { class: "tile" }, html("b", {}, figure), label);
  const counted = (count, noun) => tile(countText(count), count === 1 ? noun : `${noun}s`);
  return html("div", { class: "tiles" },
    gains.length > 0 && tile(gainText(meanGain), gains.length > 1 ? `gain, geometric mean of ${countText(gains.length)}` : "gain"),
    counted(distinct(winners.map((row) => row.kernel)).length, "kernel"),
    counted(gpus.length, "GPU"),
    results > 0 && [counted(results, "result"), counted(failed, "failure")]);
}

function surveySection() {
  if (packed.surveys.length === 0) return null;
  return section("surveys", "Surveys", "Each kernel's share of the GPU's time, and the sizes at which its captured launches gave the same results. A verdict is evidence, and no proof.",
    packed.surveys.map(({ source, gain, kernels }) => [
      html("h3", {}, source),
      html("p", {}, `The best sizes would make all kernels together ${gainText(gain)} as fast.`),
      table(kernels, [
        ["Kernel", "name", (row) => html("span", { title: row.symbol }, row.name)],
        ["Share", "", (row) => meter(`${(100 * row.share).toFixed(1)}%`, row.share / kernels[0].share)],
        ["Verdict", "name", (row) => [row.verdict, html("small", {}, row.reason)]],
        ["Own size", "code", (row) => row.own || "–"],
        ["Best size", "code", (row) => row.best || "–"],
        ["Gain", "number", (row) => (row.best ? gainText(row.gain) : "–")],
      ], (row) => `${row.symbol} ${row.verdict}`),
    ]));
}

function campaignSection() {
  if (packed.campaigns.length === 0) return null;
  return section("campaigns", "Campaigns", "The tasks, as they stood when this report was made.",
    packed.campaigns.map(({ title, stages, failures }) => [
      html("h3", {}, title),
      html("p", {}, Object.entries(stages).map(([stage, count]) => `${countText(count)} ${stage}`).join(", ")),
      failures.length > 0 && table(failures.map((pair) => pair.map(word)),
        [["Task", "name", ([task]) => task], ["Why it failed", "code", ([, reason]) => reason]],
        (row) => row.join(" ")),
    ]));
}

function gainSection() {
  if (winners.length === 0) return null;
  const rows = [...winners].sort((a, b) => b.gain - a.gain);
  const most = rows[0].gain;
  return section("gains", "Gain over the starting size",
    "The start is the size or default configuration that learning or tuning began with. Where a file names none, its first result stands in.",
    table(rows, [
      ["Kernel", "name", kernelCell],
      ["For", "name", caseText],
      ["GPU", "name", (row) => row.gpu],
      ["Start", "number", (row) => [timeText(row.time * row.gain), row.lacksDefault && html("small", {}, "first result")]],
      ["Best", "number", (row) => timeText(row.time)],
      ["Gain", "", (row) => (row.gain > 0 ? meter(gainText(row.gain), row.gain / most) : html("small", {}, "not recorded"))],
      ["Choice", "code", (row) => `${row.text} (${row.origin ?? row.source})`],
    ], rowText));
}

function gpuSection() {
  // Under load a time depends on the rest of the job, so only an idle GPU's can be compared.
  const rows = groupBy(winners.filter((row) => row.time > 0 && !(row.usageStart > 0)), (row) => [row.kernel, caseText(row)])
    .filter((group) => distinct(group.map((row) => row.gpu)).length > 1);
  if (rows.length === 0) return null;
  const cell = (gpu) => (group) => {
    const [own] = group.filter((row) => row.gpu === gpu).sort((a, b) => a.time - b.time);
    if (!own) return "–";
    const ratio = own.time / smallest(group.map((row) => row.time));
    return html("div", { title: own.text, class: ratio === 1 ? "fastest" : undefined },
      timeText(own.time), html("small", {}, ratio === 1 ? "fastest" : gainText(ratio)));
  };
  const gpusIn = (groups) => distinct(groups.flat().map((row) => row.gpu)).sort(naturalOrder);
  const tables = groupBy(groupBy(rows, ([row]) => row.kernel), gpusIn).map((kernels) => kernels.flat());
  return section("gpus", "GPUs side by side", "Each GPU's best time when idle, and that over the fastest GPU's. Point at a time for its choice.",
    tables.map((groups) => table(groups, [
      ["Kernel", "name", ([row]) => kernelCell(row)],
      ["For", "name", ([row]) => caseText(row)],
      ...gpusIn(groups).map((gpu) => [gpu, "number", cell(gpu)]),
    ], (group) => rowText(group[0]))));
}

function bandStrip(bands) {
  const within = (usage) => Math.min(Math.max(usage, 0), 101) / 1.01;
  return html("div", { class: "strip" }, bands.map((band) => {
    const sizes = band.text.replace(/^grid (\S+?)(?:x1)*, block (\S+?)(?:x1)*$/, "$1, $2");
    return html("div", {
      class: band.origin,
      style: `left: ${within(band.usageStart)}%; width: ${Math.max(within(band.usageEnd + 1) - within(band.usageStart), 0)}%`,
      title: `${band.usageStart}–${band.usageEnd}%: ${band.text}, ${band.origin}, ${timeText(band.time)}`,
    }, html("b", {}, sizes), html("br"), band.time > 0 ? timeText(band.time) : band.origin);
  }));
}

function bandSection() {
  const rows = groupBy(choices, (row) => [row.kernel, row.size, row.gpu]).filter((bands) => bands.some(hasBand))
    .sort(([a], [b]) => naturalOrder(a.kernel, b.kernel));
  if (rows.length === 0) return null;
  const scale = html("div", { class: "strip scale" },
    [0, 25, 50, 75].map((usage) => html("div", { style: `left: ${usage / 1.01}%` }, `${usage}%`)),
    html("div", { style: "right: 0" }, "100%"));
  return section("bands", "Usage bands",
    "The grid and block that are served as other work takes more of the GPU. Blue bands were measured; under load, a time is the kernel's share of the GPU's.",
    table(rows, [
      ["Kernel", "name", ([row]) => [kernelCell(row), row.size !== "any" && html("small", {}, row.size)]],
      ["GPU", "name", ([row]) => row.gpu],
      [scale, "wide", bandStrip],
    ], ([row]) => rowText(row)));
}

function failureSection() {
  const kinds = new Map();
  for (const search of searches) {
    search.times.forEach((time, result) => {
      if (time >= 0) return;
      const kind = search.of.failures[-1 - time];
      if (!kinds.has(kind)) kinds.set(kind, { kernel: search.kernel, fate: kind[0], reason: kind[1], count: 0, example: search.describe(result) });
      kinds.get(kind).count += 1;
    });
  }
  if (kinds.size === 0) return null;
  const rows = [...kinds.values()].sort((a, b) => b.count - a.count);
  return section("failures", "Failures by reason", "Messages that differ only in their numbers and addresses count as one reason.",
    table(rows, [
      ["Kernel", "name", (row) => row.kernel],
      ["Configurations", "", (row) => meter(countText(row.count), row.count / rows[0].count, "bad")],
      ["Reason", "name", (row) => [row.fate, row.reason && html("small", {}, row.reason)]],
      ["First seen with", "code", (row) => row.example],
    ], (row) => `${row.kernel} ${row.fate} ${row.reason}`));
}
