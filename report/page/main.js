
const sections = [surveySection(), campaignSection(), gainSection(), explorerSection(), gpuSection(), bandSection(), failureSection()].filter(Boolean);

fill(document.querySelector("main"), {}, [
  html("h1", {}, "Launchfit report"),
  html("p", {}, `From ${shortened(packed.sources.join(", "), 300)}. Made by Launchfit ${packed.version}.`),
  packed.hasReplays &&
    html("p", { class: "notice" }, "Results under “Replay of …” come from a rehearsal. They were replayed from a file, and not measured."),
  winners.length > 0 && summaryTiles(),
  html("nav", {}, sections.map((each) => html("a", { href: `#${each.id}` }, each.firstChild.textContent))),
  sections,
]);
